#pragma once

#include <cstddef>

#include "base/pair.h"

namespace hornbeam {

// Consecutive rows, with class k's margins from margins[k * stride]. No array has slack.
struct ClassRows {
  const double* margins;
  size_t stride;
  size_t n_classes;
  const double* labels;
  size_t n_rows;
};

struct SoftmaxKernels {
  // `derivatives` works on at most this many rows, and its scratch has as many floats per class.
  static constexpr size_t kBlockRows = 256;

  // `pairs` has the stride of the margins.
  void (*derivatives)(const ClassRows& rows, float* scratch, Pair* pairs);
  void (*log_losses)(const ClassRows& rows, double* out);
  void (*errors)(const ClassRows& rows, double* out);
};

}  // namespace hornbeam
