#include "infer/crown_plan.h"

#include <algorithm>
#include <span>

#include "base/parallel.h"
#include "infer/crown_kernels.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

// Rough cycles for 64 rows.
struct Costs {
  Costs(const CrownKernels& kernel, size_t n_columns) {
    const double operation = 0.4 * 64 / static_cast<double>(kernel.vector_bytes);
    const double own_column = std::min(1.0, static_cast<double>(n_columns) / 256);
    level = 20 * operation;
    split = operation * ((12 / static_cast<double>(kernel.lookup_bytes)) + 0.15 + (2 * own_column));
  }

  double level;
  double split;
  double wide_set = 10;
  double walked_step = 4000;  // far more than its instructions: rare nodes miss the cache
  double starting_walks = 400;
};

constexpr size_t kSetTableBudget = size_t{1} << 27;

// The splits at one depth, and the cycles that they would save.
struct Tally {
  size_t n_splits = 0;
  double saving = 0;

  void add(double own_saving) {
    ++n_splits;
    saving += own_saving;
  }
};

struct Choice {
  size_t depth = 0;
  double saving = 0;
};

// The best depth to stop at, or else the deepest that fits.
Choice choose_depth(std::span<const Tally> levels, const Costs& costs, bool deepest) {
  Choice best;
  Choice next;
  size_t n_pages = 2;  // the last of the leaves, and of the other exits
  size_t n_splits = 0;
  for (const Tally& level : levels) {
    n_pages += divide_up(level.n_splits, kSplitsPerPage);
    n_splits += level.n_splits;
    if (level.n_splits == 0 || n_pages + (n_splits / kExitsPerPage) >= kMostPages) break;
    next = {next.depth + 1, next.saving + level.saving - costs.level};
    if (deepest || next.saving > best.saving) best = next;
  }
  return best;
}

void plan_tree(const PackedForest& packed, const Costs& costs, size_t tree, uint8_t* chosen) {
  const ForestView& forest = packed.forest;
  const auto root = static_cast<size_t>(forest.tree_offsets[tree]);
  const size_t n_nodes = static_cast<size_t>(forest.tree_offsets[tree + 1]) - root;
  const size_t most_keys = std::max(kMostByteKeys, kSetTableBudget / forest.set_offsets.size());
  struct Place {
    float share = 1;  // of the rows, by a guess
    uint32_t depth = 0;
    bool pays = true;  // and so does every split above it
  };
  std::vector<Place> places(n_nodes);
  std::vector<Tally> all(packed.walker.depth(tree));
  std::vector<Tally> paying(all.size());
  bool all_fit = true;
  for (size_t i = 0; i < n_nodes; ++i) {
    if (forest.is_leaf(root + i)) continue;
    auto& [share, depth, pays] = places[i];
    const Walker::Node& node = packed.walker.node(root + i);
    const bool is_set = packed.columns.is_categorical(node.slot);
    const size_t n_keys = is_set ? packed.columns.n_code_keys(node.slot) : 0;
    const double saving =
        (share * costs.walked_step) - costs.split - (n_keys > kMostByteKeys ? costs.wide_set : 0);
    all_fit &= n_keys <= most_keys;
    pays &= n_keys <= most_keys && saving > 0;
    all[depth].add(saving);
    if (pays) paying[depth].add(saving);
    // Covers may be hessians, which follow the rows only loosely.
    const auto to_left = static_cast<float>(0.03 + (0.94 * left_share(forest, node.left)));
    places[node.left - root] = {share * to_left, depth + 1, pays};
    places[node.left - root + 1] = {share * (1 - to_left), depth + 1, pays};
  }

  const Choice part = choose_depth(paying, costs, false);
  const Choice whole = choose_depth(all, costs, true);
  const bool takes_whole =
      all_fit && whole.depth == all.size() && whole.saving + costs.starting_walks > part.saving;
  for (size_t i = 0; i < n_nodes; ++i) {
    const bool pays = places[i].pays && places[i].depth < part.depth;
    chosen[root + i] = !forest.is_leaf(root + i) && (takes_whole || pays);
  }
}

}  // namespace

std::vector<uint8_t> plan_crowns(const PackedForest& packed) {
  std::vector<uint8_t> chosen(packed.forest.n_nodes());
  const CrownKernels& kernel = kernels<CrownKernels>();
  if (kernel.lookup_bytes == 0) return chosen;
  const Costs costs(kernel, packed.columns.size());
  parallel_for(packed.forest.n_trees(),
               [&](size_t tree, size_t) { plan_tree(packed, costs, tree, chosen.data()); });
  return chosen;
}

}  // namespace hornbeam
