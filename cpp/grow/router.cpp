#include "grow/router.h"

#include <algorithm>
#include <functional>

#include "base/parallel.h"
#include "base/phases.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

constexpr size_t kRoutedRows = RowTest::kBlockRows;

BinRule rule_of(const Cuts& cuts, const Tree& tree, size_t node) {
  BinRule rule;
  rule.column = static_cast<uint32_t>(tree.feature[node]);
  rule.missing_left = (tree.flags[node] & kMissingLeft) != 0;
  if ((tree.flags[node] & kCategorical) != 0) {
    rule.categories_right = tree.codes_going_right(node);
  } else if (!cuts.categorical(rule.column)) {
    const auto highs = cuts.highs(rule.column);
    rule.n_left = static_cast<uint32_t>(std::ranges::lower_bound(highs, tree.threshold[node]) -
                                        highs.begin());
  }
  return rule;
}

}  // namespace

Router::Router(const Dataset& dataset, const Tree& tree)
    : dataset_(dataset), tree_(tree), test_of_node_(tree.n_nodes()) {
  tests_.reserve(tree.n_nodes() / 2);
  for (size_t node = 0; node < tree.n_nodes(); ++node) {
    if (tree.is_leaf(node)) continue;
    test_of_node_[node] = static_cast<uint32_t>(tests_.size());
    tests_.emplace_back(dataset, rule_of(dataset.cuts(), tree, node));
  }
  plan_steps();
}

void Router::plan_steps() {
  constexpr size_t kMostLabels = 256;
  double least_cover = -1;
  if (tests_.size() >= kMostLabels) {
    std::vector<double> covers;
    for (size_t node = 0; node < tree_.n_nodes(); ++node) {
      if (!tree_.is_leaf(node)) covers.push_back(tree_.cover[node]);
    }
    std::ranges::nth_element(covers, covers.begin() + kMostLabels - 2, std::greater());
    least_cover = covers[kMostLabels - 2];
  }
  node_of_label_ = {0};
  for (size_t label = 0; label < node_of_label_.size(); ++label) {
    for (uint32_t node = node_of_label_[label]; !tree_.is_leaf(node) &&
                                                !(tree_.cover[node] < least_cover) &&
                                                node_of_label_.size() < kMostLabels;) {
      steps_.push_back({test_of_node_[node], static_cast<uint8_t>(label),
                        static_cast<uint8_t>(node_of_label_.size())});
      node = node_of_label_[label] = tree_.left[node];
      node_of_label_.push_back(node + 1);
    }
  }
  deep_ = steps_.size() < tests_.size();
}

void Router::walk_on(size_t first_row, size_t n_rows, const uint8_t* labels,
                     uint32_t* nodes) const {
  uint16_t walking[kRoutedRows];
  size_t n_walking = 0;
  const int32_t* left = tree_.left.data();
  for (size_t row = 0; row < n_rows; ++row) {
    nodes[row] = node_of_label_[labels[row]];
    walking[n_walking] = static_cast<uint16_t>(row);
    n_walking += left[nodes[row]] != kNoChild ? 1 : 0;
  }
  while (n_walking > 0) {
    for (const uint16_t row : std::span(walking, std::exchange(n_walking, 0))) {
      const RowTest& test = tests_[test_of_node_[nodes[row]]];
      nodes[row] =
          left[nodes[row]] + (test.goes_left(static_cast<uint32_t>(first_row + row)) ? 0 : 1);
      walking[n_walking] = row;
      n_walking += left[nodes[row]] != kNoChild ? 1 : 0;
    }
  }
}

// Calls visit(first row, labels, thread).
template <class Visit>
void Router::for_each_block(const Visit& visit) const {
  const auto& kernel = kernels<RowKernels>();
  const size_t grain = dataset_.n_rows() > 64 * kRoutedRows ? 4 * kRoutedRows : kRoutedRows;
  parallel_ranges(dataset_.n_rows(), grain, [&](size_t begin, size_t end, size_t thread) {
    const PhaseTimer timer(Phase::margins);
    RowTest::Scratch labels;
    RowTest::Scratch scratch;
    uint64_t wanted[kRoutedRows / 64] = {};
    for (size_t first = begin; first < end; first += kRoutedRows) {
      const size_t n_rows = std::min(kRoutedRows, end - first);
      std::fill_n(labels.bytes, round_up(n_rows, 64), 0);
      for (const Step& step : steps_) {
        const RowTest& test = tests_[step.test];
        if (test.looks_up()) kernel.find_label(labels.bytes, n_rows, step.from, wanted);
        kernel.relabel(test.bytes(first, n_rows, wanted, scratch), test.test(), n_rows, step.from,
                       step.to, labels.bytes);
      }
      if (!deep_) {
        visit(first, std::span<const uint8_t>(labels.bytes, n_rows), thread);
        continue;
      }
      uint32_t nodes[kRoutedRows];
      walk_on(first, n_rows, labels.bytes, nodes);
      visit(first, std::span<const uint32_t>(nodes, n_rows), thread);
    }
  });
}

void Router::find_leaves(std::span<uint32_t> leaf_of_row) const {
  for_each_block([&](size_t first_row, auto labels, size_t /*thread*/) {
    if (deep_) {
      std::ranges::copy(labels, &leaf_of_row[first_row]);
      return;
    }
    std::ranges::transform(labels, &leaf_of_row[first_row],
                           [nodes = node_of_label_.data()](size_t label) { return nodes[label]; });
  });
}

// [output][label]
std::vector<double> Router::values_by_label(double factor) const {
  std::vector<double> values(tree_.leaf_size * n_labels());
  for (size_t output = 0; output < tree_.leaf_size; ++output) {
    for (size_t label = 0; label < n_labels(); ++label) {
      values[output * n_labels() + label] =
          factor * tree_.value[node_of(label) * tree_.leaf_size + output];
    }
  }
  return values;
}

template <class Label>
void Router::add_block(const double* values, size_t first_row, std::span<const Label> labels,
                       double* margins) const {
  for (size_t output = 0; output < tree_.leaf_size; ++output) {
    double* __restrict own = margins + output * dataset_.n_rows() + first_row;
    const double* __restrict table = values + output * n_labels();
    const size_t n_rows = labels.size();
#pragma GCC unroll 4
    for (size_t row = 0; row < n_rows; ++row) own[row] += table[labels[row]];
  }
}

void Router::add_values(double factor, double* margins) const {
  const std::vector<double> values = values_by_label(factor);
  for_each_block([&](size_t first_row, auto labels, size_t /*thread*/) {
    add_block(values.data(), first_row, labels, margins);
  });
}

std::vector<int64_t> Router::add_values_and_weigh(double factor, double* margins,
                                                  const Weights& weights) const {
  const std::vector<double> values = values_by_label(factor);
  const double scale = weights.whole ? 1 : 0x1p28 / weights.largest;
  // Neighbouring rows use different tallies, and so don't wait for each other.
  constexpr size_t kWays = 4;
  const size_t stride = kWays * n_labels() + 8;
  std::vector<int64_t> tallies(team_size() * stride);
  for_each_block([&](size_t first_row, auto labels, size_t thread) {
    add_block(values.data(), first_row, labels, margins);
    int64_t* own = &tallies[thread * stride];
    const auto tally = [own, labels](const auto& weight_of) {
      size_t row = 0;
      for (; row + kWays <= labels.size(); row += kWays) {
#pragma GCC unroll 4
        for (size_t way = 0; way < kWays; ++way) {
          own[kWays * labels[row + way] + way] += weight_of(row + way);
        }
      }
      for (; row < labels.size(); ++row) own[kWays * labels[row]] += weight_of(row);
    };
    if (weights.uniform()) return tally([](size_t /*row*/) { return 1; });
    tally([scale, values = &weights.values[first_row]](size_t row) {
      return static_cast<int64_t>(values[row] * scale);
    });
  });
  std::vector<int64_t> by_node(tree_.n_nodes());
  for (size_t thread = 0; thread < team_size(); ++thread) {
    for (size_t at = 0; at < kWays * n_labels(); ++at) {
      by_node[node_of(at / kWays)] += tallies[thread * stride + at];
    }
  }
  return by_node;
}

}  // namespace hornbeam
