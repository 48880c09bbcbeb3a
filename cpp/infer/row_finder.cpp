#include "infer/row_finder.h"

#include <algorithm>
#include <numeric>

#include "base/parallel.h"

namespace hornbeam {

// A leaf reads slot 0 even if no tree has a split.
RowFinder::RowFinder(const PackedForest& packed, const Matrix& matrix, size_t most_rows)
    : packed_(packed),
      matrix_(matrix),
      keys_((most_rows * packed.columns.size()) + 1),
      margins_(most_rows * packed.forest.n_outputs) {}

void RowFinder::load(size_t first_row, size_t n_rows) {
  n_rows_ = n_rows;
  for (size_t row = 0; row < n_rows; ++row) {
    packed_.columns.read_keys(matrix_, first_row + row, &keys_[row * packed_.columns.size()]);
  }
}

template <class Visit>
void RowFinder::walk(size_t first_tree, size_t end_tree, const Visit& visit) {
  constexpr size_t kRun = 128;  // few enough to stay in cache from one row to the next
  uint32_t nodes[kRun];
  uint32_t ids[kRun];
  uint32_t leaves[kRun];
  for (size_t tree = first_tree; tree < end_tree; tree += kRun) {
    if (tree > first_tree) check_interrupt();
    const size_t n_trees = std::min(kRun, end_tree - tree);
    for (size_t row = 0; row < n_rows_; ++row) {
      const uint32_t* keys = &keys_[row * packed_.columns.size()];
      std::copy_n(&packed_.forest.tree_offsets[tree], n_trees, nodes);
      std::iota(ids, ids + n_trees, 0);
      packed_.walker.walk_row(keys, {nodes, ids, n_trees, leaves});
      visit(row, tree, n_trees, leaves);
    }
  }
}

void RowFinder::add(size_t first_tree, size_t end_tree) {
  const ForestView& forest = packed_.forest;
  walk(first_tree, end_tree, [&](size_t row, size_t tree, size_t n_trees, const uint32_t* leaves) {
    double* margins = &margins_[row * forest.n_outputs];
    const double* weights = &forest.tree_weight[tree];
    if (forest.n_outputs == 1) {
      double sum = *margins;
      for (size_t i = 0; i < n_trees; ++i) sum += weights[i] * forest.value[leaves[i]];
      *margins = sum;
    } else if (forest.leaf_size == 1) {
      for (size_t i = 0; i < n_trees; ++i) {
        margins[forest.tree_output[tree + i]] += weights[i] * forest.value[leaves[i]];
      }
    } else {
      for (size_t i = 0; i < n_trees; ++i) {
        double* sums = margins + forest.tree_output[tree + i];
        const double* values = &forest.value[leaves[i] * forest.leaf_size];
        const double weight = weights[i];
        for (size_t k = 0; k < forest.leaf_size; ++k) sums[k] += weight * values[k];
      }
    }
  });
}

void RowFinder::find(size_t first_tree, size_t end_tree, Grid<uint32_t> leaves) {
  walk(first_tree, end_tree, [&](size_t row, size_t tree, size_t n_trees, const uint32_t* found) {
    for (size_t i = 0; i < n_trees; ++i) leaves(row, tree - first_tree + i) = found[i];
  });
}

}  // namespace hornbeam
