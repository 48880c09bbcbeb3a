// AdaBoost's passes over the rows. Each takes `n` rounded up to a vector.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

// How an error, as a share of the largest, becomes a loss between 0 and 1.
enum class ErrorShape : uint8_t { linear, square, exponential };

struct ReweightingKernels {
  double (*largest)(const double* errors, size_t n);
  // Turns errors into losses in place, and gives terms[i] = factors[i] * losses[i].
  void (*weigh_errors)(ErrorShape shape, double scale, const double* factors, size_t n,
                       double* errors, double* terms);
  // factors[i] *= exp(-step * (1 - losses[i])).
  void (*discount)(double step, const double* losses, size_t n, double* factors);
  // Multiplies the factors of rows without loss by `if_right`, and the others by `if_wrong`.
  void (*rescale)(double if_right, double if_wrong, double floor, const double* losses, size_t n,
                  double* factors);
};

}  // namespace hornbeam
