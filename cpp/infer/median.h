// AdaBoost.R2's prediction: the least leaf value at which the trees' weights reach half their sum.
//
// Leaves are known by their rank among all the forest's leaves, and weights are integers, so that
// the answer doesn't depend on the order of the sums.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/forest.h"

namespace hornbeam {

class Medians {
 public:
  explicit Medians(const ForestView& forest);

  // Adds each row's median to margins[row]. `leaves` is [tree - first_tree][row], and is destroyed.
  void add(uint32_t* leaves, size_t n_rows, size_t first_tree, size_t end_tree,
           double* margins) const;

  // medians[i] becomes the median of one row's first i + 1 leaves, which are `stride` apart.
  void running(const uint32_t* leaves, size_t stride, std::span<double> medians) const;

 private:
  std::vector<uint32_t> rank_of_node_;
  std::vector<double> value_of_rank_;
  std::vector<int64_t> weight_of_rank_;
  std::vector<int64_t> weight_of_tree_;
};

}  // namespace hornbeam
