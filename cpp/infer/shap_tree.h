// A tree as the steps and tables that the SHAP kernel runs.
//
// Along the path to a leaf of value v, let z be the share of the cover that a column's splits keep,
// and o be 1 if the row follows them all and otherwise 0. With f(t) = z (1 - t) + o t, the leaf
// gives column i the Shapley value (Owen, 1972, "Multilinear extensions of games")
//
//     the integral over [0, 1] of  v * (the product of every column's f) * (o_i - z_i) / f_i.
//
// That is a polynomial, so a few points give it exactly. At each point, one pass does all leaves:
// going down, a split multiplies the product by its *factor*, the change in its column's f. Coming
// up, the sum over the leaves below is multiplied by its *credit*, the change in the *slope*
// (o - z) / f. An interaction has the slope of the second column as one more term.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "infer/leaf_finder.h"
#include "infer/shap_kernels.h"

namespace hornbeam {

class ShapTree {
 public:
  ShapTree() = default;
  // `column_of_slot` is the same for slots that read the same feature.
  ShapTree(const PackedForest& packed, size_t tree, std::span<const uint32_t> column_of_slot,
           bool pairs);

  std::span<const ShapStep> steps() const { return steps_; }
  std::span<const ShapSplit> splits() const { return splits_; }
  size_t n_points() const { return n_points_; }
  size_t doubles_per_point() const { return n_tables_ * kTableSize; }

  // For the leaves' value number `component`.
  void write_tables(const ForestView& forest, size_t component, std::span<const double> points,
                    double* tables) const;

 private:
  double weight_ = 0;
  bool pairs_ = false;
  std::vector<ShapStep> steps_;
  std::vector<ShapSplit> splits_;
  size_t n_tables_ = 0;
  size_t n_points_ = 0;
};

}  // namespace hornbeam
