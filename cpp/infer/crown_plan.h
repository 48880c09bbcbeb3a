// Chooses each tree's crown: the splits from its root down that are quicker to take a vector of
// rows through, level by level, than to walk. It is the whole of most trees, and of a very large
// one the splits that most rows reach. The choice affects speed only.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "infer/leaf_finder.h"

namespace hornbeam {

constexpr size_t kMostByteKeys = 256;  // a categorical column with no more keys fits in a byte

// For each node, 1 if it is a split of a crown. Each crown fits in kMostPages.
std::vector<uint8_t> plan_crowns(const PackedForest& packed);

}  // namespace hornbeam
