// Losses and metrics that look at one margin at a time. Each file in losses/ holds the mathematics
// of one, and pointwise_kernels.cpp lists them; loops, weights and threads are shared.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/pair.h"
#include "objective/link.h"

namespace hornbeam {

// What a loss may know beyond a row's margin and label.
struct LossContext {
  double huber_slope;
  double max_delta_step;
  double variance_power;
  double aft_scale;
  double threshold;
  double logit_threshold;
  double level;  // this output's quantile or expectile

  // The rest is for derivatives only.
  double residual_unit;   // a power of two near the labels' range
  double typical_label;   // the mean positive label for Start::log_mean; the start for mean_log1p
  double label_skew;      // log(mean label) - mean log(label), if the loss reads it
  double residual_scale;  // this output's (mean sqrt |margin - label|)^2, if the loss anneals
};

// Consecutive rows of one output. No array has slack.
struct RowRange {
  const double* margins;
  const double* labels;
  const double* upper_labels;  // for intervals; otherwise the same as `labels`
  size_t n_rows;
};

// Where boosting starts.
enum class Start : uint8_t {
  mean,
  logit_mean,
  log_mean,
  mean_log1p,  // the mean of log(1 + label), mapped back
  log_of_mean_log1p,
  majority,  // 1 if most labels are, otherwise 0
  quantile,
  step_from_mean,  // one Newton step
  step_from_median,
  log_half,  // unless the times are more than `reach` scales away: then their mean logarithm
};

struct PointwiseLoss {
  const char* name;
  Start start;
  bool anneals;
  bool reads_skew;
  double reach;
  PairTraits (*traits)(const LossContext& context);
  void (*derivatives)(const LossContext& context, const RowRange& rows, Pair* pairs);
};

struct PointwiseMetric {
  const char* name;
  // With Link::identity it reads predictions, from any link. Otherwise it is a quicker and more
  // precise variant that reads the margins of this link.
  Link link;
  bool root;  // the result is the square root of the mean
  void (*values)(const LossContext& context, const RowRange& rows, double* out);
};

struct PointwiseKernels {
  const PointwiseLoss* losses;
  size_t n_losses;
  const PointwiseMetric* metrics;
  size_t n_metrics;
  void (*root_residuals)(const LossContext& context, const RowRange& rows, double* out);
};

}  // namespace hornbeam
