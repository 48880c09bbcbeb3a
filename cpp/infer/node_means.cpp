#include "infer/node_means.h"

#include <algorithm>

#include "base/error.h"

namespace hornbeam {
namespace {

constexpr size_t kClimbsTogether = 32;

}  // namespace

NodeMeans::NodeMeans(const ForestView& forest)
    : forest_(forest), means_(forest.value.size()), parents_(forest.n_nodes()) {
  const size_t size = forest.leaf_size;
  parallel_for(forest.n_trees(), [&](size_t tree, size_t) {
    const auto root = static_cast<size_t>(forest.tree_offsets[tree]);
    const auto end = static_cast<size_t>(forest.tree_offsets[tree + 1]);
    const auto covers = forest.cover.subspan(root, end - root);
    require(forest.is_leaf(root) || std::ranges::any_of(covers, [](double c) { return c != 0; }),
            "SHAP values need each node's cover (its sum of hessians), but tree ", tree,
            " has none. XGBoost 2 did not save them for vector leaves.");
    for (size_t node = end; node-- > root;) {
      if (forest.is_leaf(node)) {
        for (size_t at = node * size; at < (node + 1) * size; ++at) {
          means_[at] = forest.tree_weight[tree] * forest.value[at];
        }
        continue;
      }
      const size_t left = root + static_cast<size_t>(forest.left[node]);
      const double share = left_share(forest, left);
      parents_[left] = parents_[left + 1] = static_cast<uint32_t>(node);
      for (size_t k = 0; k < size; ++k) {
        means_[(node * size) + k] =
            (share * means_[(left * size) + k]) + ((1 - share) * means_[((left + 1) * size) + k]);
      }
    }
  });
}

void NodeMeans::write_bias(size_t n_rows, TreeRange trees, Grid<const double> start,
                           Grid<double> bias) const {
  std::vector<double> totals(forest_.n_outputs);
  for (size_t tree = trees.first; tree < trees.end; ++tree) {
    const double* means = &means_[forest_.tree_offsets[tree] * forest_.leaf_size];
    for (size_t k = 0; k < forest_.leaf_size; ++k)
      totals[forest_.tree_output[tree] + k] += means[k];
  }
  for (size_t row = 0; row < n_rows; ++row) {
    for (size_t k = 0; k < totals.size(); ++k) bias(row, k) = start(row, k) + totals[k];
  }
}

void NodeMeans::credit_paths(const Predictor& predictor, const Matrix& matrix, TreeRange trees,
                             double* out) const {
  const size_t row_step = forest_.n_outputs * (forest_.n_features + 1);
  predictor.visit_leaves(matrix, trees, [&](size_t first, size_t n_rows, const uint32_t* leaves) {
    for (size_t tree = trees.first; tree < trees.end; tree += kClimbsTogether) {
      check_interrupt();
      const TreeRange run{tree, std::min(tree + kClimbsTogether, trees.end)};
      for (size_t row = 0; row < n_rows; ++row) {
        const uint32_t* own = leaves + ((tree - trees.first) * n_rows) + row;
        climb(run, own, n_rows, out + ((first + row) * row_step));
      }
    }
  });
}

// Each tree's climb takes a step in turn, as the Walker's walks do.
void NodeMeans::climb(TreeRange trees, const uint32_t* leaves, size_t stride, double* out) const {
  struct Climb {
    uint32_t node;
    uint32_t root;
    double* credits;
  };
  const size_t size = forest_.leaf_size;
  const size_t width = forest_.n_features + 1;
  Climb climbs[kClimbsTogether];
  size_t n_climbs = 0;
  for (size_t tree = trees.first; tree < trees.end; ++tree, leaves += stride) {
    const auto root = static_cast<uint32_t>(forest_.tree_offsets[tree]);
    climbs[n_climbs] = {*leaves, root, out + (forest_.tree_output[tree] * width)};
    n_climbs += static_cast<size_t>(*leaves != root);
  }
  while (n_climbs > 0) {
    size_t kept = 0;
    for (size_t i = 0; i < n_climbs; ++i) {
      const auto [node, root, credits] = climbs[i];
      const uint32_t parent = parents_[node];
      double* credit = credits + forest_.feature[parent];
      *credit += means_[node * size] - means_[parent * size];
      for (size_t k = 1; k < size; ++k) {
        credit[k * width] += means_[(node * size) + k] - means_[(parent * size) + k];
      }
      climbs[kept] = {parent, root, credits};
      kept += static_cast<size_t>(parent != root);
    }
    n_climbs = kept;
  }
}

}  // namespace hornbeam
