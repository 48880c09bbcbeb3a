#pragma once

#include <vector>

#include "grow/tree_context.h"
#include "model/tree.h"

namespace hornbeam {

// Numbers the nodes level by level, and turns bins and fixed point back into the caller's units.
// `nodes` gets the nodes in that order.
Tree finished_tree(const TreeContext& context, Node& root, std::vector<bool>& saw_missing,
                   std::vector<Node*>& nodes);

}  // namespace hornbeam
