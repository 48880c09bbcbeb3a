#pragma once

#include <cstddef>
#include <span>

#include "base/collective.h"

namespace hornbeam {

// Borrowed sample weights: finite and not negative. Whole numbers are applied after rounding to
// fixed point, so that weight k gives the same bits as k copies of the row.
struct Weights {
  std::span<const double> values;  // empty when every weight is 1
  bool whole = true;               // whole numbers, small enough to count exactly
  double largest = 1;              // over all workers
  bool has_zero = false;

  Weights() = default;
  explicit Weights(std::span<const double> weights,
                   const Collective& collective = Collective::local());

  bool uniform() const { return values.empty(); }
  double operator[](size_t row) const { return values.empty() ? 1 : values[row]; }
};

}  // namespace hornbeam
