// Random forests: independent trees on resampled rows, grown side by side.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "boost/families/tree_fitter.h"

namespace hornbeam {

// The rows of a forest's trees. With no draws, every tree takes all rows at their weights.
struct ForestSampling {
  std::span<const double> weights;  // empty for 1; in a bootstrap, each row's chance
  size_t n_draws = 0;
  uint64_t seed = 0;

  void draw(size_t tree, std::span<double> counts) const;
};

struct ForestTask {
  ForestSampling sampling;
  // Either each row's class,
  std::span<const int32_t> classes;
  size_t n_classes = 0;
  // or targets[output][row].
  std::span<const double> targets;
  // Groups of rows, as [labelling][row], that are given equal weight in each bootstrap.
  std::span<const int32_t> balanced_classes;
};

// Trees first_tree, first_tree + 1, ..., each a round of weight 1.
Ensemble grow_random_forest(const Dataset& dataset, TreeRules rules, const ForestTask& task,
                            size_t first_tree, size_t n_trees);

}  // namespace hornbeam
