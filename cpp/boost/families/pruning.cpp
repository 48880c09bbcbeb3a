#include "boost/families/pruning.h"

#include <algorithm>
#include <utility>

namespace hornbeam {

std::vector<uint32_t> prune_by_cost(Tree& tree, double leaf_cost) {
  const size_t n_nodes = tree.n_nodes();
  std::vector<double> profit(n_nodes);
  for (size_t node = n_nodes; node-- > 0;) {
    if (tree.is_leaf(node)) continue;
    const auto left = static_cast<size_t>(tree.left[node]);
    profit[node] = std::max(0.0, tree.gain[node] - leaf_cost + profit[left] + profit[left + 1]);
  }

  std::vector<uint32_t> kept{0};  // the old number of each new node
  std::vector<uint32_t> moved_to(n_nodes);
  for (size_t node = 0; node < n_nodes; ++node) {
    if (tree.is_leaf(node)) continue;
    const bool splits = kept[moved_to[node]] == node && profit[node] > 0;
    for (const int32_t child : {tree.left[node], tree.left[node] + 1}) {
      moved_to[child] = splits ? static_cast<uint32_t>(kept.size()) : moved_to[node];
      if (splits) kept.push_back(static_cast<uint32_t>(child));
    }
  }

  Tree pruned;
  pruned.leaf_size = tree.leaf_size;
  for (const uint32_t node : kept) {
    const bool splits = profit[node] > 0;
    pruned.left.push_back(splits ? static_cast<int32_t>(moved_to[tree.left[node]]) : kNoChild);
    pruned.feature.push_back(splits ? tree.feature[node] : 0);
    pruned.threshold.push_back(splits ? tree.threshold[node] : 0);
    pruned.flags.push_back(splits ? tree.flags[node] : 0);
    pruned.gain.push_back(splits ? tree.gain[node] : 0);
    pruned.cover.push_back(tree.cover[node]);
    const double* values = &tree.value[node * tree.leaf_size];
    pruned.value.insert(pruned.value.end(), values, values + tree.leaf_size);
  }
  pruned.set_offsets = std::move(tree.set_offsets);
  pruned.set_codes = std::move(tree.set_codes);
  tree = std::move(pruned);
  return moved_to;
}

}  // namespace hornbeam
