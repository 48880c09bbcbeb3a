// Minimal cost-complexity pruning (Breiman, Friedman, Olshen and Stone, 1984).
#pragma once

#include <cstdint>
#include <vector>

#include "model/tree.h"

namespace hornbeam {

// Keeps the smallest subtree that maximises its total gain less `leaf_cost` for each leaf. Returns,
// for each old node, the new node that it became or was merged into.
std::vector<uint32_t> prune_by_cost(Tree& tree, double leaf_cost);

}  // namespace hornbeam
