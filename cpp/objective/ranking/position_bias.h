// Unbiased LambdaMART (Hu, Wang, Peng and Li, 2019). A row's position is its place in its query as
// given, which is where the user saw it. Each round estimates how likely a click, and a skip, is at
// each position relative to the first. The next round divides each pair's loss by the two.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/exact_sum.h"
#include "objective/ranking/pair_list.h"
#include "simd/elementary.h"

namespace hornbeam {

class PositionBias {
 public:
  // A round's losses at each position: those of clicks, then those of skips.
  using Losses = std::vector<ExactSum>;

  PositionBias(size_t n_positions, double norm)
      : n_positions_(n_positions), exponent_(1 / (1 + norm)), factors_(2 * n_positions, 1) {}

  Losses no_losses() const { return Losses(factors_.size()); }

  // `positions` has that of each rank. A factor is 0 where the bias is not known.
  void set_factors(std::span<const uint32_t> positions, RankArrays& ranked) const {
    for (size_t rank = 0; rank < positions.size(); ++rank) {
      const auto known = static_cast<float>(positions[rank] < n_positions_);
      const size_t position = std::min<size_t>(positions[rank], n_positions_ - 1);
      ranked.set_bias(rank, known * factors_[position], known * factors_[n_positions_ + position]);
    }
  }

  void add_losses(std::span<const uint32_t> positions, const RankSums& sums, Losses& losses) const {
    for (size_t rank = 0; rank < positions.size(); ++rank) {
      if (positions[rank] >= n_positions_) continue;
      losses[positions[rank]].add(sums.click_loss[rank]);
      losses[n_positions_ + positions[rank]].add(sums.skip_loss[rank]);
    }
  }

  void update(const Losses& losses) {
    constexpr double kLeast = 1e-16;
    for (size_t cell = 0; cell < factors_.size(); ++cell) {
      const double first = losses[cell < n_positions_ ? 0 : n_positions_].value();
      if (first < kLeast) continue;
      const double bias = portable_exp(exponent_ * portable_log(losses[cell].value() / first));
      factors_[cell] = bias >= kLeast ? static_cast<float>(1 / bias) : 0;
    }
  }

 private:
  size_t n_positions_;
  double exponent_;
  std::vector<float> factors_;  // 1 over the bias, laid out as Losses
};

}  // namespace hornbeam
