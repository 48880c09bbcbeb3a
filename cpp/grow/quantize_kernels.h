// Kernels that turn the rows' floating-point pairs into integers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/pair.h"

namespace hornbeam {

struct PairBlock {
  const Pair* pairs;
  size_t n_rows;
  const double* weights;  // null when all are 1
  // 0 for whole weights, which multiply after rounding. Others multiply before, times this.
  double weight_scale;
};

// Index 0 is for gradients, and 1 for hessians. Rows count as often as their whole weight says.
struct PairMeasure {
  static constexpr double kMeanUnit = 0x1p-22;

  double largest[2];
  // Whole numbers, so that their sums don't depend on order. For a loss that saturates these are
  // the magnitudes in kMeanUnit, and otherwise the biased exponents of the values that aren't 0.
  double size_sum[2];
  double size_count[2];
  double n_rows;
  double not_finite;
};

struct Quantization {
  double gradient_factor;
  double hessian_factor;
  double least_gradient;
  double square_factor;  // keeps the sum of the squared gradients exact
  // A word is gradient * 2^shift + hessian. With 0 it is the gradient alone.
  int shift;
};

struct QuantizeKernels {
  PairMeasure (*measure)(const PairBlock& block, bool saturates);
  // `words` may be the pairs themselves, and `hessians` null. Rows outside the bag become 0.
  // No hessian is rounded to 0, so a sum of hessians is 0 only if it has no rows.
  // `totals` gets the sums of the gradients, the hessians and the squared gradients.
  void (*quantize)(const PairBlock& block, const uint64_t* bag, const Quantization& how,
                   int64_t* words, int64_t* hessians, double* totals);
};

}  // namespace hornbeam
