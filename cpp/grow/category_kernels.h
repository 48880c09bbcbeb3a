// Kernels that put a node's categories in order. Every array needs slack at its end.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

struct CategoryKernels {
  // keys[i] = (mean * weights[i] - sums[i]) / sqrt(weights[i] + prior)
  void (*significance)(const double* sums, const double* weights, size_t size, double mean,
                       double prior, double* keys);
  // A stable sort by counting each key's betters: quadratic, but with no branch to mispredict.
  void (*sort_few)(const double* keys, const uint32_t* items, size_t size, uint32_t* sorted);
};

}  // namespace hornbeam
