#pragma once

#include <cstddef>

namespace hornbeam {

struct RangeKernels {
  // Widens [low, high] to hold the values other than 0 and NaN, and returns how many those are.
  size_t (*widen_range)(const double* values, size_t n_values, double& low, double& high);
};

}  // namespace hornbeam
