// Walks rows down trees of any shape, a node at a time.
//
// A good split is an unpredictable branch, so there is none. Many walks each take one step in turn,
// which also overlaps their cache misses. A leaf leads back to itself, and after every few steps
// the walks that have ended are dropped.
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

  // Walks in progress, which walking uses up. Walk i is at nodes[i], and ends in leaves[ids[i]].
  struct Walks {
    uint32_t* nodes;
    uint32_t* ids;
    size_t size;
    uint32_t* leaves;
  };

  // Walks of one row, which has keys[slot].
  void walk_row(const uint32_t* keys, Walks walks) const;

  // Each id is a row, which has keys[slot * stride + id]. `steps` is a guess at the distance.
  void walk_rows(const uint32_t* keys, size_t stride, uint32_t steps, Walks walks) const;

 private:
  enum class Tests : uint8_t { numbers, sets, folded_sets };

  Node pack_set(size_t node, uint32_t slot, size_t n_keys);
  bool confirm(size_t node, uint32_t key) const;
  template <Tests kTests>
  bool test(size_t index, const Node& node, uint32_t key) const;
  template <Tests kTests, bool kOneRow>
  void walk(const uint32_t* keys, size_t stride, uint32_t steps, Walks walks) const;

  const ForestView& forest_;
  Buffer<Node> nodes_;
  std::vector<uint32_t> depths_;
  std::vector<uint64_t> sets_;
  Tests tests_ = Tests::numbers;
  uint32_t usual_steps_ = 0;
};

}  // namespace hornbeam
