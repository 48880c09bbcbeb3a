#include "infer/shap_tree.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "base/buffer.h"

namespace hornbeam {
namespace {

using Action = ShapStep::Action;

struct Table {
  double left;
  double right;
  double gone;

  Table operator+(const Table& other) const {
    return {left + other.left, right + other.right, gone + other.gone};
  }
  Table operator*(const Table& other) const {
    return {left * other.left, right * other.right, gone * other.gone};
  }
};

// Past 100 columns on a path, 5 sqrt(n) points already leave an error below rounding.
size_t points_needed(size_t n_columns) {
  const auto enough = static_cast<size_t>(5 * std::sqrt(static_cast<double>(n_columns)));
  return std::min(divide_up(n_columns, 2), enough);
}

// A child's tables at the point t. `kept_above` is z before the split, and `share` is what the
// child keeps of that.
struct Child {
  Child(double t, double kept_above, double share, bool right) {
    const double kept = kept_above * share;
    const double inverse_above = 1 / ((kept_above * (1 - t)) + t);
    const double slope_above = (1 - kept_above) * inverse_above;
    const double f_if_followed = (kept * (1 - t)) + t;
    const double slope_if_followed = (1 - kept) / f_if_followed;
    const double slope_if_not = -1 / (1 - t);
    const auto table = [&](double followed, double not_followed, double gone) {
      return Table{right ? not_followed : followed, right ? followed : not_followed, gone};
    };
    factor = table(f_if_followed * inverse_above, kept * (1 - t) * inverse_above, share);
    credit = table(slope_if_followed - slope_above, slope_if_not - slope_above, 0);
    slope = table(slope_if_followed, slope_if_not, slope_if_not);
  }

  Table factor;
  Table credit;
  Table slope;
};

}  // namespace

ShapTree::ShapTree(const PackedForest& packed, size_t tree,
                   std::span<const uint32_t> column_of_slot, bool pairs)
    : weight_(packed.forest.tree_weight[tree]), pairs_(pairs) {
  const ForestView& forest = packed.forest;
  struct Level {
    ShapStep step;
    Split split;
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
    Split split{test.left, 1, left_share(forest, test.left)};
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
  const auto write = [&](const Table& table) {
    tables[0] = table.left;
    tables[1] = table.right;
    tables[kGone] = table.gone;
    tables += kTableSize;
  };
  for (const auto [first, kept_above, share] : splits_) {
    const bool left_is_leaf = forest.is_leaf(first);
    const bool right_is_leaf = forest.is_leaf(first + 1);
    const auto value_of = [&](size_t child, bool is_leaf) {
      const double value =
          is_leaf ? weight_ * forest.value[(child * forest.leaf_size) + component] : 0;
      return Table{value, value, value};
    };
    const Table left_value = value_of(first, left_is_leaf);
    const Table right_value = value_of(first + 1, right_is_leaf);
    for (const double t : points) {
      const Child left(t, kept_above, share, false);
      const Child right(t, kept_above, 1 - share, true);
      if (left_is_leaf || right_is_leaf) {
        const Table from_left = left_value * left.factor;
        const Table from_right = right_value * right.factor;
        write(from_left + from_right);
        write((from_left * left.credit) + (from_right * right.credit));
      }
      if (!left_is_leaf) {
        write(left.factor);
        write(left.credit);
      }
      if (!right_is_leaf) {
        write(right.factor);
        write(right.credit);
      }
      if (pairs_ && !(left_is_leaf && right_is_leaf)) {
        write(left.slope);
        write(right.slope);
      }
    }
  }
}

}  // namespace hornbeam
