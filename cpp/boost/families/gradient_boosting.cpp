#include "boost/families/gradient_boosting.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/exact_sum.h"

namespace hornbeam {
namespace {

StageRows make_rows(std::span<const double> labels, std::span<const double> weights,
                    std::span<const double> margins, size_t n_training, bool curved) {
  const size_t n_rows = labels.size();
  const size_t n_outputs = margins.size() / n_rows;
  return {.n_training = n_training,
          .weights = Weights(weights),
          .bag = {},
          .labels = RowTable(labels, n_rows),
          .margins = RowTable(margins, n_rows),
          .residuals = RowTable(n_outputs, n_rows),
          .curvatures = RowTable(curved ? n_outputs : 0, n_rows),
          .losses = RowTable(1, n_rows)};
}

}  // namespace

GradientBoosting::GradientBoosting(const Dataset& dataset, const TreeRules& rules,
                                   std::unique_ptr<StageLoss> loss, std::span<const double> labels,
                                   std::span<const double> weights, std::span<const double> margins,
                                   const StageOptions& options)
    : options_(options),
      loss_(std::move(loss)),
      rows_(make_rows(labels, weights, margins, options.n_training, loss_->takes_newton_steps())),
      fitter_(dataset, rules),
      ensemble_(dataset.n_columns(), rows_.margins.n_outputs(), 1) {
  if (options.n_drawn > 0 || options.n_training < rows_.n_rows()) {
    rows_.bag.resize(divide_up(rows_.n_rows(), 64));
    draw_subsample(options.n_training, options.n_training, Random(), rows_.bag);
  }
  evaluate();
}

bool GradientBoosting::advance(size_t n_stages) {
  for (size_t step = 0; step < n_stages; ++step) {
    check_interrupt();
    add_stage();
    if (options_.patience > 0 && has_stalled()) return true;
  }
  return false;
}

void GradientBoosting::evaluate() {
  largest_residual_ = loss_->evaluate(rows_);
  require(std::isfinite(largest_residual_), "The predictions overflowed after ",
          options_.first_stage + scores_.in_bag.size(), " stages. Try a lower learning_rate.");
}

void GradientBoosting::add_stage() {
  const Random random = Random(options_.seed).child(options_.first_stage + scores_.in_bag.size());
  if (loss_->retune(rows_)) evaluate();
  if (options_.n_drawn > 0) {
    draw_subsample(options_.n_training, options_.n_drawn, random.child(0), rows_.bag);
    if (scores_.in_bag.empty()) scores_.out_of_bag_at_start = mean_loss_by_bag(false);
  }
  for (size_t output = 0; output < rows_.margins.n_outputs(); ++output) {
    add_tree(output, random.child(output + 1));
  }
  ensemble_.forest.end_round();
  evaluate();
  if (options_.n_drawn > 0) {
    scores_.in_bag.push_back(mean_loss_by_bag(true));
    scores_.out_of_bag.push_back(mean_loss_by_bag(false));
  } else {
    scores_.in_bag.push_back(mean_loss(0, options_.n_training));
  }
}

void GradientBoosting::add_tree(size_t output, Random random) {
  const Responses responses{
      .values = rows_.residuals[output].data(),
      .curvatures = loss_->takes_newton_steps() ? rows_.curvatures[output].data() : nullptr,
      .largest = largest_residual_};
  FittedTree tree = fitter_.regress(responses, rows_.weights, rows_.bag, random);
  loss_->search_leaves(rows_, output, fitter_.leaves(), tree);
  ensemble_.add(tree, output, options_.learning_rate);

  for (double& value : tree.value) value *= options_.learning_rate;
  const double* steps = tree.value.data();
  const uint32_t* leaves = fitter_.leaves().data();
  double* margins = rows_.margins[output].data();
  for_rows(rows_.n_rows(), [=](size_t begin, size_t end, size_t) {
    for (size_t row = begin; row < end; ++row) margins[row] += steps[leaves[row]];
  });
}

double GradientBoosting::mean_loss(size_t begin, size_t end) const {
  const auto weights = weights_between(rows_.weights.values, begin, end);
  return exact_sum(rows_.losses[0].subspan(begin, end - begin), weights) /
         total_weight(end - begin, weights);
}

double GradientBoosting::mean_loss_by_bag(bool inside) const {
  const bool weighted = !rows_.weights.uniform();
  const auto add = [&](size_t begin, size_t end, ExactSum* sums, size_t) {
    double losses[kSumBlock];
    double weights[kSumBlock];
    size_t size = 0;
    for (size_t first = begin; first < end; first += 64) {
      uint64_t bits = inside ? rows_.bag[first / 64] : ~rows_.bag[first / 64];
      if (end - first < 64) bits &= (uint64_t{1} << (end - first)) - 1;
      for_each_in_bag({&bits, 1}, 0, [&](size_t offset) {
        if (weighted) weights[size] = rows_.weights.values[first + offset];
        losses[size++] = rows_.losses[0][first + offset];
      });
    }
    sums[0].add({losses, size}, {weights, weighted ? size : 0});
    if (weighted) {
      sums[1].add(std::span<const double>(weights, size));
    } else {
      sums[1].add(static_cast<double>(size));
    }
  };
  const std::vector<double> sums = sum_blocks(options_.n_training, 2, Collective::local(), add);
  return sums[0] / sums[1];
}

bool GradientBoosting::has_stalled() {
  const double loss = mean_loss(options_.n_training, rows_.n_rows());
  const size_t n_earlier = validation_losses_.size();
  const bool stalled =
      n_earlier >= options_.patience &&
      std::ranges::none_of(std::span(validation_losses_).last(options_.patience),
                           [&](double earlier) { return loss + options_.tolerance < earlier; });
  validation_losses_.push_back(loss);
  return stalled;
}

}  // namespace hornbeam
