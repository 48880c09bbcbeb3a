#include "infer/crowns.h"

#include <algorithm>

#include "base/parallel.h"
#include "infer/crown_plan.h"

namespace hornbeam {

Crowns::Crowns(const PackedForest& packed) : Crowns(packed, plan_crowns(packed)) {}

Crowns::Crowns(const PackedForest& packed, std::span<const uint8_t> chosen)
    : bytes(packed, chosen), trees(packed.forest.n_trees()), needs_keys(packed.columns.size()) {
  parallel_for(trees.size(), [&](size_t tree, size_t) {
    trees[tree] = build_crown(packed, chosen, bytes, tree);
  });
  for (const Crown& crown : trees) {
    most_set_columns = std::max(most_set_columns, crown.sets.size());
    for (const SetColumn& set : crown.sets) {
      needs_keys[set.slot] = packed.columns.n_code_keys(set.slot) > kMostByteKeys;
    }
  }
  for (size_t node = 0; node < chosen.size() && !needs_keys.empty(); ++node) {
    const bool walked = chosen[node] == 0 && !packed.forest.is_leaf(node);
    if (walked) needs_keys[packed.walker.node(node).slot] = 1;
  }
  n_key_columns = static_cast<size_t>(std::ranges::count(needs_keys, 1));
}

}  // namespace hornbeam
