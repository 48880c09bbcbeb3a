#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace hornbeam {

constexpr int32_t kNoChild = -1;

// Bits of a node's flags.
constexpr uint8_t kMissingLeft = 1;
constexpr uint8_t kCategorical = 2;

// The nodes of one tree, or of many one after another, as parallel arrays. Array is an owning
// vector or a borrowed span.
//
// A tree's root comes first, and children follow their parent. NaN goes left iff kMissingLeft is
// set. Any other x goes left iff x < threshold. At a categorical node x is a code, and a negative
// code is missing too; `threshold` is the index of a set, whose codes go right and all others left.
template <template <class> class Array>
struct NodeArrays {
  size_t leaf_size = 1;
  Array<int32_t> left;  // counted from the tree's root, or kNoChild; the right child is left + 1
  Array<int32_t> feature;
  Array<double> threshold;
  Array<uint8_t> flags;
  Array<double> gain;
  Array<double> cover;         // the training rows' total hessian, or weight
  Array<double> value;         // [node][leaf_size]; an inner node has what it would give as a leaf
  Array<int64_t> set_offsets;  // set s is set_codes[set_offsets[s] : set_offsets[s + 1]]
  Array<int32_t> set_codes;    // ascending within a set

  size_t n_nodes() const { return left.size(); }
  bool is_leaf(size_t node) const { return left[node] == kNoChild; }

  std::span<const int32_t> codes_going_right(size_t node) const {
    const auto set = static_cast<size_t>(threshold[node]);
    return {set_codes.data() + set_offsets[set], set_codes.data() + set_offsets[set + 1]};
  }
};

template <class T>
using Owned = std::vector<T>;
template <class T>
using Borrowed = std::span<const T>;

using Tree = NodeArrays<Owned>;

}  // namespace hornbeam
