// Unbiased LambdaMART (Hu, Wang, Peng and Li, 2019). A row's position is its place in its query as
// given, which is where the user saw it. Each round estimates how much likelier a click, and no
// click, is at each position, and the next round divides each pair's loss by the two.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "base/exact_sum.h"
#include "simd/elementary.h"

namespace hornbeam {

class PositionBias {
 public:
  PositionBias(size_t n_positions, double norm)
      : n_positions_(n_positions), exponent_(1 / (1 + norm)), biases_(2 * n_positions, 1) {}

  // Losses are kept in arrays of size(): those of the more relevant rows, then of the less.
  size_t size() const { return biases_.size(); }

  // Adds a pair's loss to `losses`, and returns what to multiply its derivatives by.
  double weigh(size_t clicked, size_t passed_over, double loss, double* losses) const {
    if (std::max(clicked, passed_over) >= n_positions_) return 1;
    passed_over += n_positions_;
    if (biases_[passed_over] >= kLeast) losses[clicked] += loss / biases_[passed_over];
    if (biases_[clicked] >= kLeast) losses[passed_over] += loss / biases_[clicked];
    if (std::min(biases_[clicked], biases_[passed_over]) < kLeast) return 1;
    return 1 / (biases_[clicked] * biases_[passed_over]);
  }

  // From the total losses of a round.
  void update(const std::vector<ExactSum>& losses) {
    for (size_t cell = 0; cell < size(); ++cell) {
      const double first = losses[cell < n_positions_ ? 0 : n_positions_].value();
      if (first < kLeast) continue;
      biases_[cell] = portable_exp(exponent_ * portable_log(losses[cell].value() / first));
    }
  }

 private:
  static constexpr double kLeast = 1e-16;

  size_t n_positions_;
  double exponent_;
  std::vector<double> biases_;
};

}  // namespace hornbeam
