#include "infer/shap_tree.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "base/buffer.h"

namespace hornbeam {
namespace {

using Action = ShapStep::Action;
using Table = std::array<double, kTableSize>;

// Past 100 columns on a path, 5 sqrt(n) points already leave an error below rounding.
size_t points_needed(size_t n_columns) {
  const auto enough = static_cast<size_t>(5 * std::sqrt(static_cast<double>(n_columns)));
  return std::min(divide_up(n_columns, 2), enough);
}

struct Side {
  Table factor;
  Table credit;
  Table slope;
};

// `kept_above` is z before the split, and `share` is what this side keeps of that.
Side side_at(double t, double kept_above, size_t side, double share) {
  const double kept = kept_above * share;
  const double inverse_above = 1 / ((kept_above * (1 - t)) + t);
  const double slope_above = (1 - kept_above) * inverse_above;
  const double followed = (kept * (1 - t)) + t;
  Side result{};
  result.factor[side] = followed * inverse_above;
  result.factor[1 - side] = kept * (1 - t) * inverse_above;
  result.factor[kGone] = share;
  result.slope[side] = (1 - kept) / followed;
  result.slope[1 - side] = result.slope[kGone] = -1 / (1 - t);
  for (const size_t taken : {0, 1}) result.credit[taken] = result.slope[taken] - slope_above;
  return result;
}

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
  const auto write = [&](const Table& table) { tables = std::ranges::copy(table, tables).out; };
  for (const auto& [left, kept_above, share] : splits_) {
    const bool is_leaf[] = {forest.is_leaf(left), forest.is_leaf(left + 1)};
    for (const double t : points) {
      const Side sides[] = {side_at(t, kept_above, 0, share), side_at(t, kept_above, 1, 1 - share)};
      Table value{};
      Table credit{};
      for (const size_t side : {0, 1}) {
        if (!is_leaf[side]) continue;
        const double own = weight_ * forest.value[((left + side) * forest.leaf_size) + component];
        for (size_t i = 0; i < kTableSize; ++i) {
          value[i] += own * sides[side].factor[i];
          credit[i] += own * sides[side].factor[i] * sides[side].credit[i];
        }
      }
      const bool has_leaf = is_leaf[0] || is_leaf[1];
      write(has_leaf ? value : sides[0].factor);
      write(has_leaf ? credit : sides[0].credit);
      if (is_leaf[0] && is_leaf[1]) continue;
      const Side& inner = sides[is_leaf[1] ? 0 : 1];
      write(inner.factor);
      write(inner.credit);
      if (!pairs_) continue;
      write(sides[0].slope);
      write(sides[1].slope);
    }
  }
}

}  // namespace hornbeam
