#include "infer/shap_tree.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "base/buffer.h"
#include "infer/shap_terms.h"

namespace hornbeam {
namespace {

using Action = ShapStep::Action;

// Past 100 columns on a path, 5 sqrt(n) points already leave an error below rounding.
size_t points_needed(size_t n_columns) {
  const auto enough = static_cast<size_t>(5 * std::sqrt(static_cast<double>(n_columns)));
  return std::min(divide_up(n_columns, 2), enough);
}

}  // namespace

ShapTree::ShapTree(const PackedForest& packed, size_t tree,
                   std::span<const uint32_t> column_of_slot, bool pairs)
    : weight_(packed.forest.tree_weight[tree]), pairs_(pairs) {
  const ForestView& forest = packed.forest;
  struct Level {
    ShapStep step;
    ShapSplit split;
    uint32_t next_side = 0;
  };
  std::vector<Level> path;
  std::unordered_map<uint32_t, uint32_t> last_depths;  // of the columns on the path
  size_t most_columns = 0;

  const auto arrive = [&](uint32_t node, uint32_t side) {
    if (forest.is_leaf(node)) return;
    const Walker::Node& test = packed.walker.node(node);
    const auto depth = static_cast<uint32_t>(path.size());
    const int n_leaves = forest.is_leaf(test.left) + forest.is_leaf(test.left + 1);
    constexpr Action kByLeaves[] = {Action::enter_two, Action::enter_one, Action::two_leaves};
    const bool is_set = packed.columns.is_categorical(test.slot);
    ShapStep step{.action = kByLeaves[n_leaves],
                  .inner_side = forest.is_leaf(test.left),
                  .one_word = is_set && packed.columns.n_code_keys(test.slot) <= 64,
                  .place = (2 * depth) + side,
                  .earlier = ShapStep::kNone,
                  .table = static_cast<uint32_t>(n_tables_),
                  .column = column_of_slot[test.slot],
                  .slot = test.slot,
                  .operand = test.operand,
                  .modifier = test.modifier,
                  .node = node};
    ShapSplit split{test.left, 1, left_share(forest, test.left)};
    const auto [last, is_new] = last_depths.try_emplace(step.column, depth);
    if (!is_new) {
      const Level& above = path[last->second];
      const uint32_t taken = above.next_side - 1;
      step.earlier = (2 * std::exchange(last->second, depth)) + taken;
      const double share = above.split.left_share;
      split.kept_above = above.split.kept_above * (taken == 0 ? share : 1 - share);
    }
    most_columns = std::max(most_columns, last_depths.size());
    n_tables_ += n_leaves == 2 ? 2 : (pairs ? 6 : 4);
    steps_.push_back(step);
    splits_.push_back(split);
    path.push_back({step, split});
  };

  arrive(static_cast<uint32_t>(forest.tree_offsets[tree]), 0);
  while (!path.empty()) {
    if (path.back().next_side < 2) {
      const uint32_t side = path.back().next_side++;
      arrive(path.back().split.left + side, side);
      continue;
    }
    ShapStep step = path.back().step;
    path.pop_back();
    if (step.earlier == ShapStep::kNone) {
      last_depths.erase(step.column);
    } else {
      last_depths[step.column] = step.earlier / 2;
    }
    if (step.action == Action::two_leaves) continue;
    step.action = step.action == Action::enter_one ? Action::leave_one : Action::leave_two;
    steps_.push_back(step);
  }
  n_points_ = points_needed(most_columns);
}

void ShapTree::write_tables(const ForestView& forest, size_t component,
                            std::span<const double> points, double* tables) const {
  const auto write = [&](const double (&table)[kGone + 1]) {
    tables[0] = table[0];
    tables[1] = table[1];
    tables[kGone] = table[kGone];
    tables += kTableSize;
  };
  for (const ShapSplit split : splits_) {
    const bool is_leaf[] = {forest.is_leaf(split.left), forest.is_leaf(split.left + 1)};
    const double* values = &forest.value[(split.left * forest.leaf_size) + component];
    const double left_value = is_leaf[0] ? weight_ * values[0] : 0;
    const double right_value = is_leaf[1] ? weight_ * values[forest.leaf_size] : 0;
    for (const double t : points) {
      const auto left = child_terms<0>(split, t);
      const auto right = child_terms<1>(split, t);
      if (is_leaf[0] || is_leaf[1]) {
#pragma GCC unroll 3
        for (size_t i = 0; i <= kGone; ++i) {
          const double from_left = left_value * left.factor[i];
          const double from_right = right_value * right.factor[i];
          tables[i] = from_left + from_right;
          tables[kTableSize + i] = (from_left * left.credit[i]) + (from_right * right.credit[i]);
        }
        tables += 2 * kTableSize;
      }
      if (!is_leaf[0]) {
        write(left.factor);
        write(left.credit);
      }
      if (!is_leaf[1]) {
        write(right.factor);
        write(right.credit);
      }
      if (pairs_ && !(is_leaf[0] && is_leaf[1])) {
        write(left.slope);
        write(right.slope);
      }
    }
  }
}

}  // namespace hornbeam
