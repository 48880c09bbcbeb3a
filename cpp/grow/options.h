#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "grow/gain.h"

namespace hornbeam {

enum class ThresholdRule : uint8_t {
  nearest_cut,      // the dataset's cut nearest the middle of the node's empty gap
  midpoint,         // in columns with a bin per value, the middle itself, which goes right
  midpoint_to_left  // the same, rounded as scikit-learn does: the middle goes left
};

// How a tree grows. A gain is the fall in the total weighted loss or impurity; 0 means no limit.
struct GrowOptions {
  Criterion criterion = Criterion::newton;
  ThresholdRule threshold_rule = ThresholdRule::nearest_cut;

  size_t max_depth = 6;
  size_t max_leaves = 0;
  bool best_first = false;  // with max_leaves: expand by gain, and not level by level

  double reg_lambda = 1;
  double reg_alpha = 0;
  double max_delta_step = 0;
  double min_split_gain = 0;
  bool prune_after_growth = false;  // apply min_split_gain from the leaves up
  double min_child_weight = 1;
  size_t min_leaf_rows = 1;
  size_t min_split_rows = 2;
  // scikit-learn's rule: split any node that is not pure, even for no gain, and keep drawing
  // columns until one can split it.
  bool split_until_pure = false;
  // A forest's small nodes are full of ties, which shouldn't all go to the first columns.
  bool shuffle_ties = false;
  // For Grower::find_bag_leaves.
  bool keep_leaf_rows = false;

  double colsample_bytree = 1;
  double colsample_bylevel = 1;
  double colsample_bynode = 1;
  size_t columns_per_node = 0;          // a count, in place of colsample_bynode
  std::vector<double> feature_weights;  // empty, or one for each column

  std::vector<int8_t> monotone_constraints;  // empty, or -1, 0 or 1 for each column
  std::vector<std::vector<uint32_t>> interaction_constraints;

  size_t max_cat_to_onehot = 4;
  size_t max_cat_threshold = 64;
  // How strongly rare categories are held back, in rows. 0 gives XGBoost's rule.
  double cat_smoothing = 5;

  bool operator==(const GrowOptions&) const = default;
};

}  // namespace hornbeam
