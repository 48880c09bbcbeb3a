// The part of ExactSum that runs on vectors.
#include <algorithm>

#include "base/exact_sum.h"
#include "simd/dispatch.h"
#include "simd/sum_kernels.h"

namespace hornbeam {

void ExactSum::add(std::span<const double> values, std::span<const double> weights) {
  const SumKernels& sum = kernels<SumKernels>();
  constexpr size_t kBlock = SumKernels::kMaxTerms / 2;
  alignas(64) double terms[SumKernels::kMaxTerms];
  for (size_t first = 0; first < values.size(); first += kBlock) {
    double largest = 0;
    const size_t n = sum.prepare(&values[first], weights.empty() ? nullptr : &weights[first],
                                 std::min(kBlock, values.size() - first), terms, &largest);
    while (largest > 0x1p-1000 && largest < 0x1p1000) add(sum.peel(terms, n, &largest));
    if (largest == 0) continue;
    for (size_t i = 0; i < n; ++i) add(terms[i]);
  }
}

}  // namespace hornbeam
