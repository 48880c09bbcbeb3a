// The vector half of base/exact_sum.h.
#pragma once

#include <cstddef>

namespace hornbeam {

struct SumKernels {
  static constexpr size_t kMaxTerms = 2048;
  static constexpr size_t kPadding = 32;

  // Fills `terms` with numbers whose sum is that of weights[i] * values[i], for at most
  // kMaxTerms / 2 values; `weights` may be null. Returns their count, a multiple of kPadding, and
  // sets `largest` to their largest magnitude, or to infinity if one is NaN.
  size_t (*prepare)(const double* values, const double* weights, size_t n, double* terms,
                    double* largest);

  // Takes about the top 40 bits, counted from `largest`, off every term and returns their exact
  // sum. Updates `largest`, which must lie between 2^-1000 and 2^1000.
  double (*peel)(double* terms, size_t n, double* largest);
};

}  // namespace hornbeam
