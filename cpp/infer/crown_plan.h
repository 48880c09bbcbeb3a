// Chooses a tree's crown: the splits near its root that are quicker to take a vector of rows
// through, level by level, than to walk. It is the whole tree up to a depth of 8 or so, and for a
// larger one the splits that most rows reach. The choice affects speed only.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "infer/leaf_finder.h"

namespace hornbeam {

constexpr size_t kMostByteKeys = 256;  // a categorical column with no more keys fits in a byte

// Each level's splits, ascending and counted from the forest's first node.
using CrownPlan = std::vector<std::vector<uint32_t>>;

std::vector<CrownPlan> plan_crowns(const PackedForest& packed);

}  // namespace hornbeam
