#include "infer/walker.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "base/error.h"
#include "base/parallel.h"

namespace hornbeam {
namespace {

constexpr uint32_t kMostFirstSteps = 10;
constexpr uint32_t kLaterSteps = 3;
constexpr uint32_t kNever = std::numeric_limits<uint32_t>::max();

// Sets are folded only when together they would pass this many bits.
constexpr size_t kSetBudget = size_t{1} << 27;
constexpr size_t kFoldedBitsPerCode = 16;

}  // namespace

// Bits 0 and 1 of the sets hold their own positions, so a comparison can be looked up there too.
Walker::Walker(const ForestView& forest, const UsedColumns& columns)
    : forest_(forest), nodes_(forest.n_nodes()), sets_{0b10} {
  require(forest.n_nodes() < kNever, "The model has ", forest.n_nodes(),
          " nodes, but the limit is ", kNever - 1, ".");
  std::vector<uint32_t> levels;
  size_t total_steps = 0;
  for (size_t tree = 0; tree < forest.n_trees(); ++tree) {
    check_interrupt();
    const auto root = static_cast<size_t>(forest.tree_offsets[tree]);
    levels.assign(static_cast<size_t>(forest.tree_offsets[tree + 1]) - root, 0);
    for (size_t node = root; node < root + levels.size(); ++node) {
      if (forest.is_leaf(node)) {
        nodes_[node] = {kNever, 0, 0, static_cast<uint32_t>(node)};
        continue;
      }
      const auto left = static_cast<size_t>(forest.left[node]);
      const uint32_t slot = columns.slot_of(forest, node);
      if (columns.is_categorical(slot)) {
        nodes_[node] = pack_set(node, slot, columns.n_code_keys(slot));
      } else {
        const uint32_t shift = forest.flags[node] & kMissingLeft;
        const uint32_t key = number_key(columns.narrow_threshold(slot, forest.threshold[node]));
        nodes_[node] = {key + shift - 1, shift, slot, 0};
      }
      nodes_[node].left = static_cast<uint32_t>(root + left);
      levels[left] = levels[left + 1] = levels[node - root] + 1;
    }
    depths_.push_back(std::ranges::max(levels));
    total_steps += std::min(depths_.back(), kMostFirstSteps);
  }
  usual_steps_ = static_cast<uint32_t>(divide_up(total_steps, std::max<size_t>(1, depths_.size())));
}

Walker::Node Walker::pack_set(size_t node, uint32_t slot, size_t n_keys) {
  const auto codes = forest_.codes_going_right(node);
  const size_t allowed = std::bit_ceil(std::max(
      {size_t{64}, kSetBudget / forest_.set_offsets.size(), kFoldedBitsPerCode * codes.size()}));
  const bool folded = n_keys > allowed;
  tests_ = std::max(tests_, folded ? Tests::folded_sets : Tests::sets);
  const uint32_t mask = folded ? static_cast<uint32_t>(allowed - 1) : kWholeSet;

  const size_t first = sets_.size();
  sets_.resize(first + divide_up(std::min(n_keys, allowed), 64));
  require(sets_.size() <= kNever / 64, "The model's category sets are too large to predict with.");
  const auto insert = [&](uint32_t key) {
    sets_[first + ((key & mask) / 64)] |= uint64_t{1} << (key % 64);
  };
  if ((forest_.flags[node] & kMissingLeft) == 0) insert(kMissingCodeKey);
  for (const int32_t code : codes) insert(kFirstCodeKey + static_cast<uint32_t>(code));
  return {static_cast<uint32_t>(first * 64), mask, slot, 0};
}

[[gnu::noinline]] bool Walker::confirm(size_t node, uint32_t key) const {
  if (key == kMissingCodeKey) return (forest_.flags[node] & kMissingLeft) == 0;
  return std::ranges::binary_search(forest_.codes_going_right(node),
                                    static_cast<int32_t>(key - kFirstCodeKey));
}

template <Walker::Tests kTests>
[[gnu::always_inline]] inline bool Walker::test(size_t index, const Node& node,
                                                uint32_t key) const {
  const bool above = key + node.modifier > node.operand;
  if constexpr (kTests == Tests::numbers) return above;
  const uint32_t is_set = -static_cast<uint32_t>(node.modifier > 1);
  const uint32_t member = node.operand + (key & node.modifier);
  const uint32_t bit = above ^ ((member ^ above) & is_set);
  const auto right = static_cast<uint32_t>((sets_[bit / 64] >> (bit % 64)) & 1);
  if constexpr (kTests == Tests::folded_sets) {
    if ((right & is_set & (node.modifier != kWholeSet)) != 0) return confirm(index, key);
  }
  return right != 0;
}

bool Walker::goes_right(size_t node, uint32_t key) const {
  return test<Tests::folded_sets>(node, nodes_[node], key);
}

template <Walker::Tests kTests, bool kOneRow>
void Walker::walk(const uint32_t* keys, size_t stride, uint32_t steps, Walks walks) const {
  const Node* table = nodes_.data();
  auto [nodes, ids, size, leaves] = walks;
  for (; size > 0; steps = kLaterSteps) {
    for (uint32_t step = 0; step < steps; ++step) {
#pragma GCC unroll 4
      for (size_t i = 0; i < size; ++i) {
        const Node& node = table[nodes[i]];
        const uint32_t key = keys[kOneRow ? node.slot : (node.slot * stride) + ids[i]];
        nodes[i] = node.left + static_cast<uint32_t>(test<kTests>(nodes[i], node, key));
      }
    }
    size_t kept = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < size; ++i) {
      const uint32_t node = nodes[i];
      const uint32_t id = ids[i];
      leaves[id] = nodes[kept] = node;
      ids[kept] = id;
      kept += static_cast<size_t>(table[node].left != node);
    }
    size = kept;
  }
}

void Walker::walk_row(const uint32_t* keys, Walks walks) const {
  const auto chosen = tests_ == Tests::numbers ? &Walker::walk<Tests::numbers, true>
                      : tests_ == Tests::sets  ? &Walker::walk<Tests::sets, true>
                                               : &Walker::walk<Tests::folded_sets, true>;
  (this->*chosen)(keys, 1, usual_steps_, walks);
}

void Walker::walk_rows(const uint32_t* keys, size_t stride, uint32_t steps, Walks walks) const {
  const auto chosen = tests_ == Tests::numbers ? &Walker::walk<Tests::numbers, false>
                      : tests_ == Tests::sets  ? &Walker::walk<Tests::sets, false>
                                               : &Walker::walk<Tests::folded_sets, false>;
  (this->*chosen)(keys, stride, std::min(steps, kMostFirstSteps), walks);
}

}  // namespace hornbeam
