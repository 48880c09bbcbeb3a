#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "infer/leaf_finder.h"

namespace hornbeam {

// For small batches: each row walks many trees at once, so that a single row wastes nothing.
class RowFinder final : public LeafFinder {
 public:
  RowFinder(const PackedForest& packed, const Matrix& matrix, size_t most_rows);

  void load(size_t first_row, size_t n_rows) override;
  Grid<double> margins() override { return {margins_.data(), packed_.forest.n_outputs, 1}; }
  void add(size_t first_tree, size_t end_tree) override;
  void find(size_t first_tree, size_t end_tree, Grid<uint32_t> leaves) override;

 private:
  // Calls visit(row, tree, n_trees, leaves) for runs of trees, in order.
  template <class Visit>
  void walk(size_t first_tree, size_t end_tree, const Visit& visit);

  const PackedForest& packed_;
  const Matrix& matrix_;
  size_t n_rows_ = 0;
  std::vector<uint32_t> keys_;  // [row][slot]
  std::vector<double> margins_;
};

}  // namespace hornbeam
