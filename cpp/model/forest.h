#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/tree.h"

namespace hornbeam {

enum class Combine : uint8_t {
  sum,              // intercept + the sum of weight * leaf value
  weighted_median,  // AdaBoost.R2: the first sorted value whose cumulative weight reaches half
};

// Trees as plain arrays: the same fields as Python's Forest.
template <template <class> class Array>
struct ForestArrays : NodeArrays<Array> {
  size_t n_features = 0;
  size_t n_outputs = 1;
  Combine combine = Combine::sum;
  // XGBoost's rules, for a forest that was trained there.
  bool float32_inputs = false;
  bool absent_is_missing = false;

  Array<double> intercept;       // [output]
  Array<int64_t> round_offsets;  // round r has trees [round_offsets[r], round_offsets[r + 1])
  Array<int64_t> tree_offsets;   // tree t has nodes [tree_offsets[t], tree_offsets[t + 1])
  Array<int32_t> tree_output;    // the first of the leaf_size outputs that the tree adds to
  Array<double> tree_weight;

  size_t n_trees() const { return tree_output.size(); }
};

using ForestView = ForestArrays<Borrowed>;

// A forest being trained.
struct Forest : ForestArrays<Owned> {
  Forest(size_t features, size_t outputs, size_t values_per_leaf);

  void add_tree(const Tree& tree, size_t output, double weight = 1);
  void end_round();
  ForestView view() const;
};

// A copy of one tree, with its own category sets.
Tree copy_tree(const ForestView& forest, size_t tree);

}  // namespace hornbeam
