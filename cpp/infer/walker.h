// Walks rows down trees of any shape, a node at a time.
//
// A good split is an unpredictable branch, so there is none: eight walks advance together, a leaf
// leads back to itself, and after every few steps those that have ended are dropped.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "infer/used_columns.h"
#include "model/forest.h"

namespace hornbeam {

class Walker {
 public:
  // Numeric:      right iff key + modifier > operand. A modifier of 1 sends missing values left.
  // Categorical:  right iff bit operand + (key & modifier) of the sets is 1. A set that would be
  //               too long is folded by its modifier, and a 1 there has to be confirmed.
  struct Node {
    uint32_t operand;
    uint32_t modifier;
    uint32_t slot;
    uint32_t left;  // counted from the forest's first node
  };
  static constexpr uint32_t kWholeSet = 0xffffffff;

  Walker(const ForestView& forest, const UsedColumns& columns);

  const Node& node(size_t index) const { return nodes_[index]; }
  uint32_t depth(size_t tree) const { return depths_[tree]; }
  const uint64_t* sets() const { return sets_.data(); }
  uint32_t usual_steps() const { return usual_steps_; }
  bool goes_right(size_t node, uint32_t key) const;

  // The leaf of one row in each of n_trees trees. `leaves` and `pending` have room for 16 more.
  void walk_trees(const uint32_t* keys, size_t first_tree, size_t n_trees, uint32_t* leaves,
                  uint32_t* pending) const;

  // Moves nodes[row] to its leaf, for the n_pending rows listed. Row r has the key
  // keys[slot * stride + r]. `steps` is a guess at the distance.
  void walk_rows(const uint32_t* keys, size_t stride, uint32_t steps, uint32_t* nodes,
                 uint32_t* pending, size_t n_pending) const;

 private:
  enum class Tests : uint8_t { numbers, sets, folded_sets };

  Node pack_set(size_t node, uint32_t slot, size_t n_keys);
  bool confirm(size_t node, uint32_t key) const;
  template <Tests kTests>
  bool test(size_t index, const Node& node, uint32_t key) const;
  template <Tests kTests, bool kOneRow>
  void walk(const uint32_t* keys, uint32_t stride, uint32_t steps, uint32_t* nodes,
            uint32_t* pending, size_t n_pending) const;

  const ForestView& forest_;
  Buffer<Node> nodes_;
  std::vector<uint32_t> depths_;
  std::vector<uint64_t> sets_;
  Tests tests_ = Tests::numbers;
  uint32_t usual_steps_ = 0;
};

}  // namespace hornbeam
