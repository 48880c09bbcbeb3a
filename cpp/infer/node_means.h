// What a forest predicts on average, which every explanation starts from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "infer/predictor.h"

namespace hornbeam {

class NodeMeans {
 public:
  explicit NodeMeans(const ForestView& forest);

  // bias(row, output) becomes the row's start plus the trees' means.
  void write_bias(size_t n_rows, TreeRange trees, Grid<const double> start,
                  Grid<double> bias) const;

  // Saabas's approximation of SHAP values: each split on a row's path credits its column with the
  // change in the mean. Adds to out[row][output][feature], where a row has one more than features.
  void credit_paths(const Predictor& predictor, const Matrix& matrix, TreeRange trees,
                    double* out) const;

 private:
  // Credits one row's paths, from the leaves at leaves[i * stride] up.
  void climb(TreeRange trees, const uint32_t* leaves, size_t stride, double* out) const;

  const ForestView& forest_;
  std::vector<double> means_;  // [node][leaf_size]: weight * the leaves' mean value, by cover
  std::vector<uint32_t> parents_;
};

}  // namespace hornbeam
