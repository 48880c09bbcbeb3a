// Exact SHAP values, or SHAP interaction values, of a sum of trees (Lundberg, Erion and Lee, 2018,
// "Consistent individualized feature attribution for tree ensembles").
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "base/buffer.h"
#include "infer/lazy.h"
#include "infer/predictor.h"
#include "infer/quadrature.h"
#include "infer/shap_tree.h"

namespace hornbeam {

class Shap {
 public:
  Shap(const PackedForest& packed, bool pairs);

  // With width = features + 1, `out` is [row][output][width], or [row][output][width][width] for
  // pairs. It starts as zeros, and its last row and column are left so.
  void explain(const Matrix& matrix, TreeRange trees, double* out) const;

 private:
  class Worker;

  // Every tree's tables, for a forest that is small enough to keep them.
  struct Tables {
    explicit Tables(const Shap& shap);
    Buffer<double> entries;  // [tree][component][pass]
  };

  const Quadrature& rule_of(size_t tree) const { return rules_.at(trees_[tree].n_points()); }
  void list_columns();

  const PackedForest& packed_;
  bool pairs_;
  std::vector<uint32_t> features_;  // [column]
  std::vector<std::vector<uint32_t>> columns_of_output_;
  std::vector<ShapTree> trees_;
  std::map<size_t, Quadrature> rules_;
  size_t depth_ = 0;
  Lazy<Tables> tables_;
  std::vector<size_t> table_offsets_{0};  // [tree], and then the total
};

}  // namespace hornbeam
