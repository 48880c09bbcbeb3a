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
