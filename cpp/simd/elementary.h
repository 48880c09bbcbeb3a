// simd/math.h for code that is not a kernel. Unlike <cmath>, it gives the same bits on every
// platform, so anything that ends up in a model goes through here.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/dispatch.h"

namespace hornbeam {

enum class Elementary : uint8_t { exp, expm1, log, log1p };

struct ElementaryKernels {
  void (*apply)(Elementary function, const double* values, size_t n, double* out);
};

// `out` may be `values`. Neither needs slack.
inline void apply(Elementary function, const double* values, size_t n, double* out) {
  kernels<ElementaryKernels>().apply(function, values, n, out);
}

inline double apply(Elementary function, double value) {
  apply(function, &value, 1, &value);
  return value;
}

inline double portable_exp(double value) { return apply(Elementary::exp, value); }
inline double portable_log(double value) { return apply(Elementary::log, value); }

}  // namespace hornbeam
