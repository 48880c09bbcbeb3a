// Predictions from a forest of any family. Many threads may use one Predictor at once.
//
// Every path gives the same bits: a margin starts at the intercept, or at the caller's base margin,
// and each tree in turn adds weight * value to it in float64.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/parallel.h"
#include "data/matrix.h"
#include "infer/crowns.h"
#include "infer/lazy.h"
#include "infer/leaf_finder.h"
#include "infer/margins.h"
#include "infer/median.h"
#include "model/forest.h"

namespace hornbeam {

struct TreeRange {
  size_t first = 0;
  size_t end = 0;

  size_t size() const { return end - first; }
};

class Predictor {
 public:
  // The forest is valid, and its arrays outlive the Predictor.
  explicit Predictor(const ForestView& forest) : packed_(forest) {}

  const PackedForest& packed() const { return packed_; }
  Grid<const double> intercepts() const { return {packed_.forest.intercept.data(), 0, 1}; }

  // A rough count of the steps that a call takes, each a fraction of a nanosecond.
  size_t cost(const Matrix& matrix, TreeRange trees) const;

  // `out` is [row][finish.width].
  void predict(const Matrix& matrix, TreeRange trees, Grid<const double> start,
               const Finish& finish, void* out) const;

  // Stage s ends before tree offsets[s + 1]; `out` is [stage][row][output].
  void predict_stages(const Matrix& matrix, std::span<const int64_t> offsets,
                      Grid<const double> start, double* out) const;

  // `out` is [row][tree - trees.first], and counts from each tree's root.
  // Number is int32_t or float.
  template <class Number>
  void predict_leaves(const Matrix& matrix, TreeRange trees, Number* out) const;

  // Calls visit(first_row, n_rows, leaves), with leaves[tree - trees.first][row] counted from the
  // forest's first node.
  void visit_leaves(const Matrix& matrix, TreeRange trees,
                    Callback<size_t, size_t, uint32_t*> visit) const;

 private:
  void predict_median_stages(const Matrix& matrix, std::span<const int64_t> offsets,
                             Grid<const double> start, double* out) const;

  bool is_small_part(TreeRange trees, size_t n_rows) const;
  bool uses_blocks(size_t n_rows) const;

  // Calls visit(finder, first_row, n_rows, thread) with the rows loaded. It needs
  // `bytes_per_row` of its own, which limits how many rows come at once.
  void for_each_part(const Matrix& matrix, size_t bytes_per_row,
                     Callback<LeafFinder&, size_t, size_t, size_t> visit) const;

  PackedForest packed_;
  Lazy<Medians> medians_;
  Lazy<Crowns> crowns_;
  mutable std::atomic<size_t> rows_without_crowns_ = 0;
};

}  // namespace hornbeam
