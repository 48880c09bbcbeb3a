#include "grow/finished_tree.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace hornbeam {
namespace {

// Nodes lie in the order of growth, so going through a deep tree by level misses the cache.
constexpr size_t kAhead = 12;

void prefetch(const void* first, size_t n_bytes) {
  for (size_t at = 0; at < n_bytes; at += 64)
    __builtin_prefetch(static_cast<const char*>(first) + at);
}

std::vector<Node*> by_level(Node& root) {
  std::vector<Node*> nodes = {&root};
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (index + kAhead < nodes.size()) prefetch(nodes[index + kAhead], 1);
    const Node* node = nodes[index];
    if (node->children[0] == nullptr) continue;
    for (Node* child : node->children) nodes.push_back(child);
  }
  return nodes;
}

void prune(const TreeContext& context, Node& root) {
  const std::vector<Node*> nodes = by_level(root);
  for (size_t index = nodes.size(); index-- > 0;) {
    Node& node = *nodes[index];
    if (node.children[0] && !node.children[0]->children[0] && !node.children[1]->children[0] &&
        node.gain() * context.gain_unit < context.options.min_split_gain) {
      node.children[0] = node.children[1] = nullptr;
    }
  }
}

// scikit-learn rounds values to float, and sends those up to the midpoint left.
double just_past_midpoint(double low, double high) {
  const double middle = static_cast<float>(low) / 2. + static_cast<float>(high) / 2.;
  float last_left = static_cast<float>(middle);
  if (last_left > middle) last_left = std::nextafter(last_left, -HUGE_VALF);
  const float first_right = std::nextafter(last_left, HUGE_VALF);
  double threshold = last_left / 2. + first_right / 2.;
  if (static_cast<float>(threshold) == last_left) threshold = std::nextafter(threshold, HUGE_VAL);
  // Where floats are too coarse to find the middle, doubles do.
  const bool near = std::abs(threshold - (low / 2 + high / 2)) < (high - low) / 64;
  return near ? threshold : threshold_between(low, high);
}

double threshold_of(const Cuts& cuts, const Split& split, ThresholdRule rule) {
  if (split.n_left == 0) return -HUGE_VAL;
  const double low = cuts.highs(split.column)[split.n_left - 1];
  const double high = cuts.lows(split.column)[split.first_right];
  if (rule != ThresholdRule::nearest_cut && cuts.exact(split.column)) {
    return rule == ThresholdRule::midpoint ? threshold_between(low, high)
                                           : just_past_midpoint(low, high);
  }
  const auto gap =
      cuts.thresholds(split.column).subspan(split.n_left - 1, split.first_right - split.n_left + 1);
  const double middle = low / 2 + high / 2;
  const auto above = std::lower_bound(gap.begin(), gap.end() - 1, middle);
  return above != gap.begin() && middle - above[-1] <= *above - middle ? above[-1] : *above;
}

double finite(double value) { return std::min(value, std::numeric_limits<double>::max()); }

}  // namespace

Tree finished_tree(const TreeContext& context, Node& root, std::vector<bool>& saw_missing,
                   std::vector<Node*>& nodes) {
  if (context.options.prune_after_growth) prune(context, root);
  nodes = by_level(root);
  const size_t n_lanes = context.rule.n_lanes;
  const bool newton = context.options.criterion == Criterion::newton;
  Tree tree;
  tree.leaf_size = n_lanes;
  tree.left.resize(nodes.size(), kNoChild);
  tree.feature.resize(nodes.size());
  tree.threshold.resize(nodes.size());
  tree.flags.resize(nodes.size());
  tree.gain.resize(nodes.size());
  tree.cover.resize(nodes.size());
  tree.value.resize(nodes.size() * n_lanes);
  tree.set_offsets = {0};
  saw_missing.assign(nodes.size(), false);

  int32_t next_child = 1;
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (index + 2 * kAhead < nodes.size()) prefetch(nodes[index + 2 * kAhead], sizeof(Node));
    if (index + kAhead < nodes.size()) {
      const std::span<const double> totals = nodes[index + kAhead]->totals;
      prefetch(totals.data(), totals.size_bytes());
    }
    const Node& node = *nodes[index];
    double weight = 0;
    for (size_t lane = 0; lane < n_lanes; ++lane) {
      weight +=
          newton ? node.totals[2 * lane + 1] / static_cast<double>(n_lanes) : node.totals[lane];
    }
    tree.cover[index] = finite(weight * context.statistics.hessian_quantum);
    for (size_t lane = 0; lane < n_lanes && weight > 0; ++lane) {
      tree.value[index * n_lanes + lane] =
          newton ? context.value(node, lane) * context.value_unit : node.totals[lane] / weight;
    }
    if (node.children[0] == nullptr) continue;

    const Split& split = node.split;
    tree.left[index] = std::exchange(next_child, next_child + 2);
    tree.feature[index] = static_cast<int32_t>(split.column);
    tree.gain[index] = node.gain() > 0 ? finite(node.gain() * context.gain_unit) : 0;
    tree.flags[index] = split.missing_left ? kMissingLeft : 0;
    saw_missing[index] = split.saw_missing;
    if (!context.dataset.cuts().categorical(split.column)) {
      tree.threshold[index] =
          threshold_of(context.dataset.cuts(), split, context.options.threshold_rule);
      // XGBoost reads an absent entry as missing, so this way it predicts alike from our file.
      if (context.dataset.cuts().source().sparse &&
          !context.dataset.column(split.column).has_missing) {
        tree.flags[index] = 0 < tree.threshold[index] ? kMissingLeft : 0;
        saw_missing[index] = true;
      }
      continue;
    }
    tree.flags[index] |= kCategorical;
    tree.threshold[index] = static_cast<double>(tree.set_offsets.size() - 1);
    std::ranges::copy(split.categories_right, std::back_inserter(tree.set_codes));
    tree.set_offsets.push_back(static_cast<int64_t>(tree.set_codes.size()));
  }
  return tree;
}

}  // namespace hornbeam
