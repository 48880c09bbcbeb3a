// One of scikit-learn's decision trees, on the shared grower: growth, pruning, float64 leaves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "boost/families/leaf_kernels.h"
#include "grow/grower.h"
#include "model/forest.h"

namespace hornbeam {

struct TreeRules {
  GrowOptions grow;
  double leaf_cost = 0;  // for cost-complexity pruning, in units of gain
};

// A tree, and what scikit-learn also reports of each node.
struct FittedTree : Tree {
  std::vector<int32_t> n_rows;
  std::vector<double> variance;  // empty in a tree of classes
};

struct Ensemble {
  Forest forest;
  std::vector<int32_t> n_rows;
  std::vector<double> variance;

  Ensemble(size_t n_features, size_t n_outputs, size_t leaf_size)
      : forest(n_features, n_outputs, leaf_size) {}

  void add(const FittedTree& tree, size_t output, double weight);

  // Makes room for `n_trees` trees of about this size.
  void expect(const FittedTree& tree, size_t n_trees);
};

// What a regression tree approximates. The arrays are padded as in a RowTable.
struct Responses {
  const double* values = nullptr;  // [output][row]
  size_t n_outputs = 1;
  size_t stride = 0;
  // If given, a leaf is a Newton step: its sum of values over its sum of these.
  const double* curvatures = nullptr;
  double largest = 0;  // no value or curvature is greater in magnitude
};

class TreeFitter {
 public:
  TreeFitter(const Dataset& dataset, const TreeRules& rules);

  // Leaves hold the classes' shares. `factors`, if not null, multiply the weights.
  FittedTree classify(std::span<const int32_t> classes, size_t n_classes, const double* factors,
                      const Weights& weights, Random random);

  FittedTree regress(const Responses& responses, const Weights& weights,
                     std::span<const uint64_t> bag, Random random);

  // The leaf of each row in the tree just fitted. With keep_leaf_rows, rows out of the bag have 0.
  std::span<const uint32_t> leaves() const { return {leaves_.data(), n_rows_}; }

 private:
  void make_pairs(const double* values, double scale, size_t output);
  FittedTree grow(const TrainingRows& rows, Random random);
  std::vector<int32_t> count_rows(const Tree& tree, const TrainingRows& rows) const;
  std::span<const Moments> sum_moments(const FittedTree& tree, const MomentRows& rows);

  TreeRules rules_;
  size_t n_rows_;
  Grower grower_;
  Buffer<Pair> pairs_;
  Buffer<uint32_t> leaves_;
  Buffer<Moments> moments_;
};

}  // namespace hornbeam
