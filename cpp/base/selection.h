// Order statistics by radix selection: a few passes over the values, no sort, and only counts to
// exchange between workers.
//
// Values are not NaN. Weights are not negative, and empty weights are all 1. They are counted in
// fixed point, so a result depends on no order, and whole weight k equals k copies. These functions
// use the current team, and may also be called from a task. With no weight at all they return NaN.
#pragma once

#include <span>

#include "base/collective.h"

namespace hornbeam {

// The inverted CDF: the least value such that it and the smaller ones have at least `level` of the
// total weight. Rows of weight 0 are never chosen.
double weighted_quantile(std::span<const double> values, std::span<const double> weights,
                         double level, const Collective& collective = Collective::local());

// The value at `position` in sorted order, counted from 0 and interpolated linearly, where a weight
// counts copies. Positions outside the data give the nearest end. NumPy's default quantile is at
// level * (n - 1).
double value_at_position(std::span<const double> values, std::span<const double> whole_weights,
                         double position, const Collective& collective = Collective::local());

}  // namespace hornbeam
