#include "infer/crowns.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/parallel.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

constexpr size_t kThresholdsPerByte = kMissingByte - 1;
constexpr size_t kWidestLookup = 128;  // a lookup may read this far past a table's start

float threshold_of(const PackedForest& packed, size_t node) {
  return packed.columns.narrow_threshold(packed.walker.node(node).slot,
                                         packed.forest.threshold[node]);
}

// For each slot, the distinct values that its bytes count.
std::vector<std::vector<float>> gather_thresholds(const PackedForest& packed,
                                                  std::span<const CrownPlan> plans) {
  const UsedColumns& columns = packed.columns;
  std::vector<std::vector<float>> thresholds(columns.size());
  for (const CrownPlan& plan : plans) {
    for (const auto& level : plan) {
      for (const uint32_t node : level) {
        const uint32_t slot = packed.walker.node(node).slot;
        std::vector<float>& own = thresholds[slot];
        if (!columns.is_categorical(slot)) {
          own.push_back(threshold_of(packed, node));
        } else if (own.empty() && columns.n_code_keys(slot) <= kMostByteKeys) {
          own.resize(columns.n_code_keys(slot) - 1);
          std::iota(own.begin(), own.end(), 0.0F);  // a code's rank among these is its key
        }
      }
    }
  }
  parallel_for(thresholds.size(), [&](size_t slot, size_t) {
    std::vector<float>& own = thresholds[slot];
    std::ranges::sort(own);
    own.erase(std::ranges::unique(own).begin(), own.end());
  });
  return thresholds;
}

class CrownBuilder {
 public:
  CrownBuilder(const PackedForest& packed, const Crowns& crowns,
               std::span<const std::vector<float>> thresholds, size_t tree)
      : packed_(packed), crowns_(crowns), thresholds_(thresholds), tree_(tree) {}

  Crown build(const CrownPlan& plan) && {
    // Reserving keeps the levels' pointers valid.
    size_t room = 0;
    for (const auto& splits : plan) room += table_size(splits.size());
    crown_.tables.reserve((5 * room) + kWidestLookup);
    crown_.columns.reserve(room);
    if (plan.empty()) add_exit(static_cast<uint32_t>(packed_.forest.tree_offsets[tree_]));
    for (depth_ = 1; depth_ <= plan.size(); ++depth_) {
      add_level(plan[depth_ - 1],
                depth_ < plan.size() ? plan[depth_] : std::span<const uint32_t>{});
    }
    crown_.tables.resize(crown_.tables.size() + kWidestLookup);
    if (packed_.forest.leaf_size == 1) add_values();
    if (std::ranges::count(crown_.exit_is_split, 1) > 0) {
      const size_t below = packed_.walker.depth(tree_) - std::min<size_t>(plan.size(), shallowest_);
      crown_.steps_below = static_cast<uint32_t>(plan.empty() ? below : std::min<size_t>(below, 4));
    }
    return std::move(crown_);
  }

 private:
  struct Test {
    uint32_t column;
    uint8_t shift;
    uint8_t mask;
    uint8_t threshold;
  };

  static size_t table_size(size_t n_splits) {
    return std::max(kNarrowestTable, std::bit_ceil(n_splits));
  }

  Test number_test(uint32_t node, uint32_t slot) const {
    const size_t index = count_at_most<float>(thresholds_[slot], threshold_of(packed_, node)) - 1;
    const auto shift = static_cast<uint8_t>(packed_.forest.flags[node] & kMissingLeft);
    return {static_cast<uint32_t>(crowns_.first_byte_column[slot] + (index / kThresholdsPerByte)),
            shift, 255, static_cast<uint8_t>((index % kThresholdsPerByte) + shift)};
  }

  Test set_test(uint32_t node, uint32_t slot) {
    auto set = std::ranges::find_if(
        crown_.sets, [&](const SetColumn& set) { return set.slot == slot && set.n_splits < 8; });
    if (set == crown_.sets.end()) {
      const size_t size = round_up(packed_.columns.n_code_keys(slot), kWidestLookup);
      set = crown_.sets.insert(set, {slot, 0, std::vector<uint8_t>(size)});
    }
    const auto bit = static_cast<uint8_t>(1 << set->n_splits++);
    if ((packed_.forest.flags[node] & kMissingLeft) == 0) set->table[kMissingCodeKey] |= bit;
    for (const int32_t code : packed_.forest.codes_going_right(node)) {
      set->table[kFirstCodeKey + static_cast<size_t>(code)] |= bit;
    }
    const size_t column = crowns_.byte_columns.size() + (set - crown_.sets.begin());
    return {static_cast<uint32_t>(column), 0, bit, 0};
  }

  // Returns the state of a row that leaves for `node`.
  uint8_t add_exit(uint32_t node) {
    const bool is_split = !packed_.forest.is_leaf(node);
    if (is_split) shallowest_ = std::min(shallowest_, depth_);
    crown_.exit_nodes.push_back(node);
    crown_.exit_is_split.push_back(is_split);
    return static_cast<uint8_t>(~(crown_.exit_nodes.size() - 1));
  }

  // `next_splits` ascends.
  void add_level(std::span<const uint32_t> splits, std::span<const uint32_t> next_splits) {
    const size_t size = table_size(splits.size());
    crown_.tables.resize(crown_.tables.size() + (5 * size));
    uint8_t* tables = &crown_.tables.back() + 1 - (5 * size);
    std::vector<uint32_t>& columns = crown_.columns;
    const auto first = columns.end();
    CrownLevel level{tables,
                     columns.data() + columns.size(),
                     static_cast<uint8_t>(size),
                     static_cast<uint8_t>(splits.size()),
                     0,
                     false,
                     false};

    if (crown_.exit_nodes.size() + (2 * splits.size()) > tier_end_) {
      crown_.exit_nodes.resize(tier_end_, crown_.exit_nodes.back());
      crown_.exit_is_split.resize(tier_end_);
      tier_end_ += kExitsPerTier;
      crown_.has_tiers = level.starts_tier = true;
    }
    for (size_t i = 0; i < splits.size(); ++i) {
      const Walker::Node& node = packed_.walker.node(splits[i]);
      const bool is_set = packed_.columns.is_categorical(node.slot);
      const Test test = is_set ? set_test(splits[i], node.slot) : number_test(splits[i], node.slot);
      level.has_masks |= is_set;
      const size_t position = std::find(first, columns.end(), test.column) - first;
      if (first + position == columns.end()) columns.push_back(test.column);
      tables[i] = static_cast<uint8_t>((2 * position) + test.shift);
      tables[size + i] = test.mask;
      tables[(2 * size) + i] = test.threshold;
      for (const uint32_t side : {0, 1}) {
        const uint32_t child = node.left + side;
        const uint32_t count = count_at_most(next_splits, child);
        const bool stays = count > 0 && next_splits[count - 1] == child;
        tables[(3 * size) + (2 * i) + side] = stays ? count - 1 : add_exit(child);
      }
    }
    level.n_groups = static_cast<uint8_t>(divide_up(columns.end() - first, kColumnsPerGroup));
    columns.resize(round_up(columns.size(), kColumnsPerGroup), columns.back());
    crown_.levels.push_back(level);
  }

  void add_values() {
    const ForestView& forest = packed_.forest;
    for (const uint32_t node : crown_.exit_nodes) {
      const double value = forest.tree_weight[tree_] * forest.value[node];
      crown_.exit_values.push_back(forest.is_leaf(node) ? value : -0.0);
    }
    const size_t size = std::max<size_t>(16, std::bit_ceil(crown_.exit_nodes.size()));
    if (crown_.has_tiers || size > kernels<CrownKernels>().most_planar_exits) return;
    crown_.plane_size = size;
    crown_.planes.resize((8 * size) + kWidestLookup);
    for (size_t exit = 0; exit < crown_.exit_values.size(); ++exit) {
      const auto bits = std::bit_cast<uint64_t>(crown_.exit_values[exit]);
      for (size_t b = 0; b < 8; ++b) crown_.planes[(b * size) + exit] = bits >> (8 * b);
    }
  }

  const PackedForest& packed_;
  const Crowns& crowns_;
  std::span<const std::vector<float>> thresholds_;
  size_t tree_;
  Crown crown_;
  size_t depth_ = 0;
  size_t shallowest_ = SIZE_MAX;  // the depth of the first exit that is a split
  size_t tier_end_ = kExitsPerTier;
};

// Marks the slots that the walk below the crown reads, and those of sets too wide for a byte.
void mark_keys(const PackedForest& packed, const Crown& crown, std::vector<uint8_t>& needed) {
  for (const SetColumn& set : crown.sets) {
    needed[set.slot] |= packed.columns.n_code_keys(set.slot) > kMostByteKeys;
  }
  if (crown.steps_below == 0) return;
  std::vector<uint32_t> below = crown.exit_nodes;
  for (size_t i = 0; i < below.size(); ++i) {
    const Walker::Node& node = packed.walker.node(below[i]);
    if (node.left == below[i] || (i < crown.exit_nodes.size() && crown.exit_is_split[i] == 0))
      continue;
    needed[node.slot] = 1;
    below.insert(below.end(), {node.left, node.left + 1});
  }
}

}  // namespace

Crowns::Crowns(const PackedForest& packed)
    : trees(packed.forest.n_trees()), needs_keys(packed.columns.size()) {
  const std::vector<CrownPlan> plans = plan_crowns(packed);
  const std::vector<std::vector<float>> thresholds = gather_thresholds(packed, plans);
  for (size_t slot = 0; slot < thresholds.size(); ++slot) {
    first_byte_column.push_back(static_cast<uint32_t>(byte_columns.size()));
    const std::span<const float> all = thresholds[slot];
    const bool codes = packed.columns.is_categorical(slot);
    const size_t step = codes ? kMostByteKeys : kThresholdsPerByte;
    for (size_t first = 0; first < all.size(); first += step) {
      const auto run = all.subspan(first, std::min(step, all.size() - first));
      byte_columns.push_back({{run.begin(), run.end()},
                              Ranker(std::vector<double>(run.begin(), run.end())),
                              static_cast<uint8_t>(codes ? kMissingCodeKey : kMissingByte)});
    }
  }
  first_byte_column.push_back(static_cast<uint32_t>(byte_columns.size()));

  parallel_for(trees.size(), [&](size_t tree, size_t) {
    trees[tree] = CrownBuilder(packed, *this, thresholds, tree).build(plans[tree]);
  });
  for (const Crown& crown : trees) {
    most_set_columns = std::max(most_set_columns, crown.sets.size());
    if (n_key_columns == needs_keys.size()) continue;
    mark_keys(packed, crown, needs_keys);
    n_key_columns = static_cast<size_t>(std::ranges::count(needs_keys, 1));
  }
}

}  // namespace hornbeam
