#pragma once

#include "model/forest.h"

namespace hornbeam {

// Throws InputError unless the arrays describe real trees, in time linear in their size.
//
// Afterwards every offset, child, column, output and set index is in range; each node but a root
// has exactly one parent, which comes before it; sets ascend and hold no negative code; values,
// weights and covers are finite; and no numeric threshold is NaN. A leaf's `feature` and
// `threshold` mean nothing, and it is never marked categorical. Depth is not limited.
void validate(const ForestView& forest);

}  // namespace hornbeam
