// Kernels that turn the caller's values into columns of floats, and those into ranks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "data/value_type.h"

namespace hornbeam {

struct TileSource {
  const std::byte* data;
  ptrdiff_t row_stride;
  size_t n_rows;
  ValueType type;
  Narrowing narrowing;
  double missing;
};

template <class Real>
struct TileKernels {
  size_t lanes;
  void (*read_column)(const TileSource& source, Real* out);
  // Reads `lanes` adjacent columns, of a multiple of `lanes` rows. A null target skips its column.
  // Meanwhile it prefetches as many bytes from `upcoming`, which may be any address.
  void (*transpose)(const TileSource& source, Real* const* targets, uintptr_t upcoming);
  // `rank_bytes` is 1, 2 or 4. See Ranker.
  void (*rank)(const Real* values, size_t n, const Real* tree, int depth, uint32_t missing_rank,
               size_t rank_bytes, void* ranks);
};

}  // namespace hornbeam
