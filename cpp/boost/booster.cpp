#include "boost/booster.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/parallel.h"
#include "base/phases.h"
#include "boost/resketch.h"
#include "boost/row_sampling.h"
#include "grow/router.h"

namespace hornbeam {
namespace {

// A power of two that brings the largest value near 1, so that floats hold them at any scale.
double unit_of(std::span<const double> values, const Collective& collective) {
  double top = 0;
#pragma omp simd reduction(max : top)
  for (size_t at = 0; at < values.size(); ++at) top = std::max(top, std::abs(values[at]));
  collective.max({&top, 1});
  return std::isnormal(top) ? std::ldexp(1., std::ilogb(top)) : 1;
}

}  // namespace

Booster::Booster(ScoredRows training, Forest forest, BoostOptions options, Objective* objective,
                 const Collective& collective, RowNumbers row_numbers)
    : training_(training),
      forest_(std::move(forest)),
      objective_(objective),
      collective_(collective),
      row_numbers_(row_numbers),
      pairs_(training.margins.size()) {
  check(training);
  require(objective == nullptr || objective->n_outputs() == forest_.n_outputs, "The model has ",
          forest_.n_outputs, " outputs, but the targets need another number.");
  set_options(std::move(options));
}

void Booster::check(ScoredRows rows) const {
  require(rows.dataset->n_columns() == forest_.n_features, "The model has ", forest_.n_features,
          " columns, but the data has ", rows.dataset->n_columns(), ".");
  require(rows.margins.size() == forest_.n_outputs * rows.dataset->n_rows(),
          "There must be a margin for each row and output.");
}

void Booster::watch(ScoredRows rows) {
  check(rows);
  watched_.push_back(rows);
}

void Booster::set_options(BoostOptions options) {
  require(forest_.leaf_size == (options.vector_leaves ? forest_.n_outputs : 1),
          "multi_strategy can't change once a model has been trained.");
  require(options.num_parallel_tree > 0, "num_parallel_tree must be at least 1.");
  const bool same_trees = static_cast<GrowOptions&>(options) == options_ &&
                          options.resketch_bins == options_.resketch_bins;
  options_ = std::move(options);
  if (same_trees) return;
  lanes_.clear();
  resketched_.reset();
}

Random Booster::round_random() const {
  return Random(options_.seed).child(forest_.round_offsets.size());
}

Dropout Booster::dropout() const {
  return {forest_.tree_weight, options_, round_random().child(0)};
}

void Booster::add_trees(ScoredRows rows, std::span<const size_t> trees, double factor) const {
  for (const size_t index : trees) {
    const Tree tree = copy_tree(forest_.view(), index);
    Router(*rows.dataset, tree)
        .add_values(factor * forest_.tree_weight[index],
                    rows.margins.data() + forest_.tree_output[index] * rows.dataset->n_rows());
  }
}

std::span<const double> Booster::margins_for_round() {
  const Dropout dropped = dropout();
  if (dropped.trees.empty()) return training_.margins;
  const std::span thinned(thinned_margins_.reserve(pairs_.size()), pairs_.size());
  if (thinned_round_ != forest_.round_offsets.size() || thinned_trees_ != dropped.trees) {
    std::ranges::copy(training_.margins, thinned.begin());
    add_trees({training_.dataset, thinned}, dropped.trees, -1);
    thinned_round_ = forest_.round_offsets.size();
    thinned_trees_ = dropped.trees;
  }
  return thinned;
}

void Booster::advance() {
  require(objective_ != nullptr, "This booster has no objective of its own.");
  const std::span<const double> margins = margins_for_round();
  PairTraits traits;
  {
    const PhaseTimer timer(Phase::gradients);
    traits = objective_->derivatives(margins, forest_.round_offsets.size() - 1,
                                     {pairs_.data(), pairs_.size()});
  }
  grow_round(traits, objective_->weights());
}

void Booster::advance_with(std::span<const double> gradients, std::span<const double> hessians) {
  require(gradients.size() == pairs_.size() && hessians.size() == pairs_.size(),
          "There must be a gradient and a hessian for each row and output.");
  PairTraits traits{.gradient_unit = unit_of(gradients, collective_),
                    .hessian_unit = unit_of(hessians, collective_)};
  std::vector<double> off_one(team_size());
  parallel_ranges(pairs_.size(), 1 << 15, [&](size_t begin, size_t end, size_t thread) {
    const double gradient_scale = 1 / traits.gradient_unit;
    const double hessian_scale = 1 / traits.hessian_unit;
    bool all_one = true;
    for (size_t at = begin; at < end; ++at) {
      pairs_[at] = {static_cast<float>(gradients[at] * gradient_scale),
                    static_cast<float>(std::max(hessians[at], 0.) * hessian_scale)};
      all_one &= pairs_[at].hessian == 1;
    }
    if (!all_one) off_one[thread] = 1;
  });
  double any_off_one = std::ranges::max(off_one);
  collective_.max({&any_off_one, 1});
  traits.unit_hessian = any_off_one == 0;
  grow_round(traits, Weights());
}

TrainingRows Booster::draw_rows(TrainingRows rows, size_t index, Buffer<uint64_t>& bag) const {
  if (options_.subsample >= 1) return rows;
  const RowSampling sampling{options_.subsample, round_random().child(1 + index).child(0),
                             row_numbers_};
  uint64_t* bits = bag.reserve(divide_up(n_rows(), 64));
  options_.gradient_based_sampling ? sample_by_gradient(sampling, rows, collective_, bits)
                                   : sample_uniformly(sampling, n_rows(), bits);
  rows.bag = {bits, divide_up(n_rows(), 64)};
  return rows;
}

bool Booster::shares_roots(const Weights& weights) const {
  return options_.num_parallel_tree == 1 && !collective_.distributed() && !weights.has_zero &&
         SharedRoots::pay(binned(), forest_.n_outputs / forest_.leaf_size,
                          options_.subsample * options_.colsample_bytree);
}

Tree Booster::grow_tree(TrainingRows rows, size_t index, Lane& lane,
                        std::vector<bool>& saw_missing) {
  if (options_.num_parallel_tree > 1) {
    std::ranges::copy(rows.pairs, lane.pairs.reserve(rows.pairs.size()));
    rows.pairs = {lane.pairs.data(), rows.pairs.size()};
  }
  if (!lane.grower) lane.grower = std::make_unique<Grower>(binned(), options_, collective_);
  const Random random = round_random().child(1 + index).child(1);
  Tree tree = drawn_rows_.empty()
                  ? lane.grower->grow(draw_rows(rows, index, lane.bag), random)
                  : lane.grower->grow(drawn_rows_[index], random, &roots_.statistics(index));
  saw_missing = lane.grower->saw_missing();
  const double rate = options_.learning_rate / static_cast<double>(options_.num_parallel_tree);
  for (double& value : tree.value) {
    value *= rate;
    require(std::isfinite(value),
            "Training has diverged: a leaf's value is no longer finite. Try a "
            "lower learning_rate, or set max_delta_step.");
  }
  return tree;
}

// Also settles where missing values go at the nodes that saw none: to the child with more weight.
// The grower went by hessians, which say little about size once a model fits well.
void Booster::add_to_training(Tree& tree, size_t output, double weight, const TrainingRows& rows,
                              const std::vector<bool>& saw_missing) const {
  const Dataset& dataset = *training_.dataset;
  double* margins = training_.margins.data() + output * n_rows();
  const Router router(binned(), tree);
  if (rows.traits.unit_hessian) return router.add_values(weight, margins);
  std::vector<int64_t> reached = router.add_values_and_weigh(weight, margins, rows.weights);
  collective_.sum(reached);
  for (size_t node = tree.n_nodes(); node-- > 0;) {
    if (tree.is_leaf(node)) continue;
    const int64_t left = reached[tree.left[node]];
    const int64_t right = reached[tree.left[node] + 1];
    reached[node] = left + right;
    // Rows outside the bag may have gone this way already.
    const bool used = saw_missing[node] ||
                      (options_.subsample < 1 && dataset.column(tree.feature[node]).has_missing);
    if (used) continue;
    tree.flags[node] = (tree.flags[node] & ~kMissingLeft) | (left > right ? kMissingLeft : 0);
  }
}

void Booster::grow_round(PairTraits traits, const Weights& weights) {
  const Dropout dropped = dropout();
  if (!dropped.trees.empty()) {
    const std::span<const double> thinned = margins_for_round();
    parallel_ranges(thinned.size(), 1 << 15, [&](size_t begin, size_t end, size_t /*thread*/) {
      for (size_t at = begin; at < end; ++at) {
        training_.margins[at] =
            thinned[at] + (training_.margins[at] - thinned[at]) * dropped.dropped_factor;
      }
    });
  }
  const auto rows_of = [&](size_t first_output, size_t n_outputs) {
    TrainingRows rows;
    rows.pairs = {pairs_.data() + first_output * n_rows(), n_outputs * n_rows()};
    rows.n_outputs = n_outputs;
    rows.traits = traits;
    rows.weights = weights;
    return rows;
  };
  if (options_.resketch_bins > 0 && !(resketched_ && traits.unit_hessian)) {
    lanes_.clear();
    resketched_.reset();
    resketched_ = resketch(*training_.dataset, rows_of(0, forest_.n_outputs),
                           options_.resketch_bins, collective_);
  }

  // Small trees grow best side by side, a thread each.
  constexpr size_t kMostRowsSideBySide = 1 << 19;
  const size_t per_output = options_.num_parallel_tree;
  const size_t n_trees = forest_.n_outputs / forest_.leaf_size * per_output;
  const bool apart = !collective_.distributed() && n_rows() <= kMostRowsSideBySide;
  const size_t n_apart = apart ? n_trees / team_size() * team_size() : 0;
  lanes_.resize(std::max(lanes_.size(), team_size() + 1));
  binned().planes();
  drawn_rows_.resize(shares_roots(weights) ? n_trees : 0);
  if (!drawn_rows_.empty()) {
    bags_.resize(n_trees);
    parallel_for(n_trees, [&](size_t index, size_t /*thread*/) {
      drawn_rows_[index] = draw_rows(rows_of(index, 1), index, bags_[index]);
    });
    roots_.prepare(binned(), options_, drawn_rows_);
  }

  std::vector<Tree> trees(n_trees);
  std::vector<std::vector<bool>> saw_missing(n_trees);
  const auto output_of = [&](size_t index) { return index / per_output * forest_.leaf_size; };
  const auto add = [&](size_t index) {
    const size_t output = output_of(index);
    add_to_training(trees[index], output, dropped.new_weight, rows_of(output, 1),
                    saw_missing[index]);
    for (const ScoredRows& rows : watched_) {
      Router(*rows.dataset, trees[index])
          .add_values(dropped.new_weight, rows.margins.data() + output * rows.dataset->n_rows());
    }
  };
  const auto grow = [&](size_t index, Lane& lane) {
    trees[index] =
        grow_tree(rows_of(output_of(index), forest_.leaf_size), index, lane, saw_missing[index]);
    if (per_output == 1) add(index);
  };
  for (const ScoredRows& rows : watched_)
    add_trees(rows, dropped.trees, dropped.dropped_factor - 1);
  parallel_for(n_apart, [&](size_t index, size_t thread) { grow(index, lanes_[thread + 1]); });
  for (size_t index = n_apart; index < n_trees; ++index) grow(index, lanes_[0]);
  // Trees of one output add to the same margins, and the order of additions shows in the last bit.
  for (size_t index = 0; index < n_trees && per_output > 1; ++index) add(index);

  for (const size_t index : dropped.trees) forest_.tree_weight[index] *= dropped.dropped_factor;
  for (size_t index = 0; index < n_trees; ++index) {
    forest_.add_tree(trees[index], output_of(index), dropped.new_weight);
  }
  forest_.end_round();
}

}  // namespace hornbeam
