#pragma once

#include <cstddef>
#include <cstdint>

#include "data/matrix.h"
#include "infer/margins.h"
#include "infer/used_columns.h"
#include "infer/walker.h"
#include "model/forest.h"

namespace hornbeam {

// What every way of predicting needs. It takes one quick pass over the forest.
struct PackedForest {
  explicit PackedForest(const ForestView& view)
      : forest(view), columns(forest), walker(forest, columns) {}

  ForestView forest;
  UsedColumns columns;
  Walker walker;
};

// The share of a split's cover that its left child has, or a half if the covers don't say.
inline double left_share(const ForestView& forest, size_t left_child) {
  const double left = forest.cover[left_child];
  const double right = forest.cover[left_child + 1];
  return left >= 0 && right >= 0 && left + right > 0 ? left / (left + right) : 0.5;
}

// Takes a few rows at a time through the trees. Each thread has its own.
class LeafFinder {
 public:
  virtual ~LeafFinder() = default;

  virtual void load(size_t first_row, size_t n_rows) = 0;

  // Room for the loaded rows' margins, in the order that suits `add`.
  virtual Grid<double> margins() = 0;

  // margin += weight * value, for one tree after another.
  virtual void add(size_t first_tree, size_t end_tree) = 0;

  // leaves(row, tree - first_tree), counted from the forest's first node.
  virtual void find(size_t first_tree, size_t end_tree, Grid<uint32_t> leaves) = 0;
};

}  // namespace hornbeam
