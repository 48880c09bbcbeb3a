// Draws the rows that a tree learns from.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/random.h"

namespace hornbeam {

// Bit row % 64 of word row / 64 is set for the rows in the bag.
using Bag = std::vector<uint64_t>;

inline bool holds(std::span<const uint64_t> bag, size_t row) {
  return bag.empty() || ((bag[row / 64] >> (row % 64)) & 1) != 0;
}

// Calls visit(row) in order. An empty bag holds the first `n_rows` rows.
template <class Visit>
void for_each_in_bag(std::span<const uint64_t> bag, size_t n_rows, const Visit& visit) {
  for (size_t row = 0; bag.empty() && row < n_rows; ++row) visit(row);
  for (size_t index = 0; index < bag.size(); ++index) {
    for (uint64_t bits = bag[index]; bits != 0; bits &= bits - 1) {
      visit(index * 64 + static_cast<size_t>(std::countr_zero(bits)));
    }
  }
}

// Exactly `n_drawn` of the first `n_eligible` rows, without replacement. Clears the other bits.
void draw_subsample(size_t n_eligible, size_t n_drawn, Random random, std::span<uint64_t> bag);

// How often each row comes up in `n_draws` draws with replacement. `chances` is empty if all rows
// are equally likely, and otherwise has a positive sum.
void draw_bootstrap(std::span<const double> chances, size_t n_draws, Random random,
                    std::span<double> counts);

}  // namespace hornbeam
