// Kernels that lead from a family's float64 rows to the grower, and back to its leaves.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/pair.h"

namespace hornbeam {

// A node's weighted sums of r, r^2, the curvature and 1, each in two parts. Every term is first
// rounded to the part's own grid, so the additions are exact and their order doesn't matter.
struct alignas(64) Moments {
  double high[4];
  double low[4];
};

struct MomentRows {
  const uint32_t* leaves;
  const double* responses;
  const double* curvatures;  // null for 1
  const double* weights;     // null for 1
  const uint64_t* bag;       // null for every row
  bool whole_weights;        // these multiply after the rounding, like so many copies
  double scale;              // brings responses and curvatures to at most 1
  // Adding and subtracting one of these rounds a term to that part's grid.
  double high_rounder;
  double low_rounder;
};

struct LeafKernels {
  // pairs[i] = {scale * values[i], 1}, for `n` rounded up to a vector.
  void (*make_pairs)(const double* values, size_t n, double scale, Pair* pairs);
  void (*count_leaves)(const uint32_t* leaves, size_t n, size_t n_nodes, int32_t* counts);
  // `begin` is a multiple of 64.
  void (*add_moments)(const MomentRows& rows, size_t begin, size_t end, Moments* nodes);
};

}  // namespace hornbeam
