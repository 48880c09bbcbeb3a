#pragma once

#include <cstdint>
#include <span>

#include "data/planes.h"

namespace hornbeam {

// The innermost loop of training: adds each row's word to its bin in every slot of a dense plane.
// `rows` has slack at its end.
void accumulate(const Plane& plane, std::span<const uint32_t> rows, const int64_t* words,
                int64_t* bins);

}  // namespace hornbeam
