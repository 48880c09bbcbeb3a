#pragma once

#include <cstdint>
#include <span>

#include "grow/drawn_planes.h"

namespace hornbeam {

inline size_t first_bin(const DrawnPlane& plane, size_t nth) {
  return plane.whole->scratch_starts[plane.whole->width == 1 ? nth : plane.members[nth]];
}

// The innermost loop of training: adds each row's word to its bin in every drawn slot of a dense
// plane. The nth drawn slot's bins are at first_bin(). `rows` has slack at its end.
void accumulate(const DrawnPlane& plane, std::span<const uint32_t> rows, const int64_t* words,
                int64_t* bins);

}  // namespace hornbeam
