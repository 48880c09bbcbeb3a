// The losses of Friedman's gradient boosting, in float64.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

enum class LossKind : uint8_t {
  squared_error,
  absolute_error,
  quantile,
  huber,
  binomial,
  multinomial,
  exponential,
};

// Arrays of [output][row], `stride` apart and padded as in a RowTable.
struct StageArrays {
  const double* labels;  // one output: the target, or the class
  const double* margins;
  double* residuals;   // the negative gradient
  double* curvatures;  // for the losses of classes
  double* losses;      // one output, on the scale of scikit-learn's train_score_
  size_t n_outputs;
  size_t stride;
};

struct StageKernels {
  // Fills rows [begin, end) and returns their largest absolute residual, which is infinite if a
  // margin is not finite. `parameter` is the quantile's level or Huber's delta.
  double (*evaluate)(LossKind kind, double parameter, const StageArrays& arrays, size_t begin,
                     size_t end);
};

}  // namespace hornbeam
