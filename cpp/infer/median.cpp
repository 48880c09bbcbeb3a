#include "infer/median.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <queue>
#include <tuple>

#include "infer/block_kernels.h"
#include "simd/dispatch.h"

namespace hornbeam {

Medians::Medians(const ForestView& forest) : rank_of_node_(forest.n_nodes()) {
  double heaviest = 0;
  for (const double weight : forest.tree_weight) heaviest = std::max(heaviest, weight);
  int exponent = 0;
  std::frexp(heaviest, &exponent);
  const int shift = 61 - static_cast<int>(std::bit_width(forest.n_trees())) - exponent;

  std::vector<std::tuple<double, size_t, size_t>> leaves;
  for (size_t tree = 0; tree < forest.n_trees(); ++tree) {
    const double scaled = std::ldexp(forest.tree_weight[tree], shift);
    weight_of_tree_.push_back(std::llround(std::max(1.0, scaled)));
    const auto end = static_cast<size_t>(forest.tree_offsets[tree + 1]);
    for (auto node = static_cast<size_t>(forest.tree_offsets[tree]); node < end; ++node) {
      if (forest.is_leaf(node)) leaves.emplace_back(forest.value[node], node, tree);
    }
  }
  std::ranges::sort(leaves);
  for (const auto& [value, node, tree] : leaves) {
    rank_of_node_[node] = static_cast<uint32_t>(value_of_rank_.size());
    value_of_rank_.push_back(value);
    weight_of_rank_.push_back(weight_of_tree_[tree]);
  }
}

void Medians::add(uint32_t* leaves, size_t n_rows, size_t first_tree, size_t end_tree,
                  double* margins) const {
  const size_t n_trees = end_tree - first_tree;
  if (n_trees == 0) return;
  for (size_t i = 0; i < n_trees * n_rows; ++i) leaves[i] = rank_of_node_[leaves[i]];
  kernels<BlockKernels>().median_ranks(leaves, n_rows, &weight_of_tree_[first_tree], n_trees,
                                       std::bit_floor(value_of_rank_.size()));
  for (size_t row = 0; row < n_rows; ++row) margins[row] += value_of_rank_[leaves[row]];
}

void Medians::running(const uint32_t* leaves, size_t stride, std::span<double> medians) const {
  std::priority_queue<uint32_t> lower;  // the ranks up to the median
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> upper;
  int64_t excess = 0;  // the lower weights less the upper ones
  const auto move_top = [&](auto& from, auto& to) {
    const uint32_t rank = from.top();
    from.pop();
    to.push(rank);
    return 2 * weight_of_rank_[rank];
  };
  for (size_t i = 0; i < medians.size(); ++i) {
    const uint32_t rank = rank_of_node_[leaves[i * stride]];
    if (lower.empty() || rank < lower.top()) {
      lower.push(rank);
      excess += weight_of_rank_[rank];
    } else {
      upper.push(rank);
      excess -= weight_of_rank_[rank];
    }
    while (excess < 0) excess += move_top(upper, lower);
    while (excess >= 2 * weight_of_rank_[lower.top()]) excess -= move_top(lower, upper);
    medians[i] = value_of_rank_[lower.top()];
  }
}

}  // namespace hornbeam
