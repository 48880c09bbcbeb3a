#include "objective/pointwise.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/exact_sum.h"
#include "base/parallel.h"
#include "objective/label_statistics.h"
#include "simd/dispatch.h"
#include "simd/elementary.h"

namespace hornbeam {
namespace {

const PointwiseLoss& find_loss(std::string_view name) {
  const PointwiseKernels& table = kernels<PointwiseKernels>();
  for (const PointwiseLoss& loss : std::span(table.losses, table.n_losses)) {
    if (name == loss.name) return loss;
  }
  fail("The engine has no loss named '", name, "'.");
}

}  // namespace

LossContext context_of(const LossOptions& options, size_t output) {
  const double threshold = std::clamp(options.threshold, 0.0, 1.0);
  return {.huber_slope = options.huber_slope,
          .max_delta_step = options.max_delta_step,
          .variance_power = options.variance_power,
          .aft_scale = options.aft_scale,
          .threshold = options.threshold,
          .logit_threshold = portable_log(threshold / (1 - threshold)),
          .level = options.levels.empty() ? 0.5 : options.levels[output % options.levels.size()],
          .residual_unit = 1,
          .typical_label = 1,
          .label_skew = 0,
          .residual_scale = 1};
}

RowRange rows_of(const Targets& targets, size_t n_outputs, size_t output, const double* margins,
                 size_t begin, size_t end) {
  const bool own_column = targets.n_labels == n_outputs;
  return {margins, targets.column(own_column ? output : 0).data() + begin,
          targets.column(own_column ? output : targets.n_labels - 1).data() + begin, end - begin};
}

PointwiseObjective::PointwiseObjective(std::string_view name, const Targets& targets,
                                       const LossOptions& options)
    : loss_(find_loss(name)), targets_(targets), options_(options) {
  if (options.scale_pos_weight != 1 && !scales_pairs()) weigh_positives();
  total_weight_ = total_weight(targets_.n_rows, targets_.weights.values, *targets_.collective);
  require(total_weight_ > 0, "No row has any weight to learn from.");
  if (options.link != Link::logistic && options.link != Link::exp) {
    residual_unit_ = range_unit(targets_);
  }
  for (size_t label = 0; loss_.reads_skew && label < targets_.n_labels; ++label) {
    label_skew_ = std::max(label_skew_, log_skew(targets_.column(label), targets_));
  }
  if (loss_.start != Start::log_mean && loss_.start != Start::mean_log1p) return;

  // Outputs share their units, so several labels are judged by the largest.
  double typical = -1;
  for (size_t label = 0; label < targets_.n_labels; ++label) {
    const auto summary = loss_.start == Start::log_mean ? mean_of_positives : mean_in_log_space;
    typical = std::max(typical, summary(targets_.column(label), targets_));
  }
  if (loss_.start == Start::log_mean) typical = typical > 0 ? std::max(typical, 0x1p-1000) : 1;
  typical_label_ = typical;
}

void PointwiseObjective::weigh_positives() {
  scaled_weights_ = Buffer<double>(targets_.n_rows);
  for (size_t row = 0; row < targets_.n_rows; ++row) {
    const double factor = targets_.labels[row] == 1 ? options_.scale_pos_weight : 1;
    scaled_weights_[row] = targets_.weights[row] * factor;
  }
  targets_.weights = Weights({scaled_weights_.data(), targets_.n_rows}, *targets_.collective);
}

std::span<const double> PointwiseObjective::labels(size_t output) const {
  return targets_.column(targets_.n_labels == n_outputs() ? output : 0);
}

LossContext PointwiseObjective::context(size_t output) const {
  LossContext context = context_of(options_, output);
  context.residual_unit = residual_unit_;
  context.typical_label = typical_label_;
  context.label_skew = label_skew_;
  return context;
}

LossContext PointwiseObjective::context_at(Margins margins, size_t output) const {
  LossContext result = context(output);
  if (!loss_.anneals) return result;
  // In the labels' own unit, so that scaling them by any power of two changes no bit.
  const auto add = [&](size_t begin, size_t end, ExactSum* sum, size_t /*thread*/) {
    double roots[kSumBlock];
    kernels<PointwiseKernels>().root_residuals(
        result, rows_of(targets_, n_outputs(), output, margins.from(begin), begin, end), roots);
    sum->add({roots, end - begin}, weights_between(targets_.weights.values, begin, end));
  };
  const double mean = sum_blocks(targets_.n_rows, 1, *targets_.collective, add)[0] / total_weight_;
  result.residual_scale = mean * mean * residual_unit_;
  return result;
}

PairTraits PointwiseObjective::traits() const {
  PairTraits traits = loss_.traits(context(0));
  traits.unit_hessian &= !scales_pairs();
  return traits;
}

void PointwiseObjective::fill(const LossContext& context, size_t output, const double* margins,
                              size_t begin, size_t end, Pair* pairs) const {
  const RowRange rows = rows_of(targets_, n_outputs(), output, margins, begin, end);
  loss_.derivatives(context, rows, pairs);
  if (!scales_pairs()) return;
  // A row's labels share its weight, so scale_pos_weight can't go there.
  const auto positive_factor = static_cast<float>(options_.scale_pos_weight);
  for (size_t row = 0; row < rows.n_rows; ++row) {
    const float factor = rows.labels[row] == 1 ? positive_factor : 1;
    pairs[row] = {pairs[row].gradient * factor, pairs[row].hessian * factor};
  }
}

PairTraits PointwiseObjective::derivatives(std::span<const double> margins, size_t /*round*/,
                                           std::span<Pair> pairs) {
  const size_t n_rows = targets_.n_rows;
  for (size_t output = 0; output < n_outputs(); ++output) {
    const Margins own{margins.data() + output * n_rows, false};
    const LossContext context = context_at(own, output);
    parallel_ranges(n_rows, kRowsPerTask, [&](size_t begin, size_t end, size_t /*thread*/) {
      fill(context, output, own.from(begin), begin, end, &pairs[output * n_rows + begin]);
    });
  }
  return traits();
}

double PointwiseObjective::newton_step_from(double margin, size_t output) const {
  const std::vector<double> block(kSumBlock, margin);
  const LossContext context = context_at({block.data(), true}, output);
  const auto add = [&](size_t begin, size_t end, ExactSum* sums, size_t /*thread*/) {
    Pair pairs[kSumBlock];
    double terms[2][kSumBlock];
    fill(context, output, block.data(), begin, end, pairs);
    for (size_t i = 0; i < end - begin; ++i) {
      terms[0][i] = pairs[i].gradient;
      terms[1][i] = pairs[i].hessian;
    }
    const auto weights = weights_between(targets_.weights.values, begin, end);
    sums[0].add({terms[0], end - begin}, weights);
    sums[1].add({terms[1], end - begin}, weights);
  };
  const std::vector<double> sums = sum_blocks(targets_.n_rows, 2, *targets_.collective, add);
  const PairTraits units = traits();
  if (sums[1] <= 0) return margin;
  return margin - sums[0] / sums[1] * (units.gradient_unit / units.hessian_unit);
}

double PointwiseObjective::start(size_t output) const {
  const std::span<const double> values = labels(output);
  const auto mean = [&] { return weighted_mean(values, targets_); };
  const auto margin_of = [](Link link, double value) {
    invert_link(link, &value, 1);
    return value;
  };
  const bool reweighted = options_.scale_pos_weight != 1;
  switch (loss_.start) {
    case Start::mean:
      return reweighted ? newton_step_from(0, output) : mean();
    case Start::logit_mean:
      return reweighted ? newton_step_from(0, output) : margin_of(Link::logistic, mean());
    case Start::log_mean:
      return margin_of(Link::exp, mean());
    case Start::mean_log1p:
      return mean_in_log_space(values, targets_);
    case Start::log_of_mean_log1p:
      return margin_of(Link::exp, mean_in_log_space(values, targets_));
    case Start::majority:
      return mean() > 0.5 ? 1 : 0;
    case Start::quantile:
      return label_quantile(values, context(output).level, targets_);
    case Start::step_from_mean:
      return newton_step_from(mean(), output);
    case Start::step_from_median:
      return newton_step_from(label_quantile(values, 0.5, targets_), output);
    case Start::log_half:
      break;
  }
  const double half = portable_log(0.5);
  const double typical = mean_of_intervals(targets_);
  return std::abs(typical - half) > loss_.reach * options_.aft_scale ? typical : half;
}

std::vector<double> PointwiseObjective::intercept() const {
  std::vector<double> margins(n_outputs());
  for (size_t output = 0; output < margins.size(); ++output) margins[output] = start(output);
  return margins;
}

}  // namespace hornbeam
