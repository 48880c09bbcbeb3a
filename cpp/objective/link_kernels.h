#pragma once

#include <cstddef>

#include "objective/link.h"

namespace hornbeam {

// The least gap between the outputs of Link::chained.
constexpr double kChainGap = 1e-6;

struct LinkKernels {
  void (*by_output)(Link link, double* values, size_t stride, size_t n_rows, size_t n_outputs);
};

}  // namespace hornbeam
