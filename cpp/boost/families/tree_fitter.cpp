#include "boost/families/tree_fitter.h"

#include <algorithm>
#include <cmath>

#include "base/huge_pages.h"
#include "boost/families/pruning.h"
#include "boost/families/resampling.h"
#include "boost/families/rows.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

// Heavier counts than this would take too many of the bits in an exact sum.
constexpr double kMostCopies = 0x1p30;

double power_of_two_above(double value) {
  return value > 0 ? std::ldexp(1.0, std::clamp(std::ilogb(value) + 1, -1000, 1000)) : 1;
}

void add_to(Moments& total, const Moments& part) {
  for (size_t lane = 0; lane < 4; ++lane) {
    total.high[lane] += part.high[lane];
    total.low[lane] += part.low[lane];
  }
}

}  // namespace

void Ensemble::add(const FittedTree& tree, size_t output, double weight) {
  forest.add_tree(tree, output, weight);
  n_rows.insert(n_rows.end(), tree.n_rows.begin(), tree.n_rows.end());
  variance.insert(variance.end(), tree.variance.begin(), tree.variance.end());
}

void Ensemble::expect(const FittedTree& tree, size_t n_trees) {
  const size_t n_nodes = (tree.n_nodes() + tree.n_nodes() / 8) * n_trees;
  const auto reserve = [](size_t size, auto&... arrays) {
    (arrays.reserve(size), ...);
    (prefer_huge_pages(arrays.data(), size * sizeof(arrays[0])), ...);
  };
  reserve(n_nodes, forest.left, forest.feature, forest.threshold, forest.flags, forest.gain,
          forest.cover, n_rows);
  reserve(n_nodes * tree.leaf_size, forest.value);
  if (!tree.variance.empty()) reserve(n_nodes, variance);
}

TreeFitter::TreeFitter(const Dataset& dataset, const TreeRules& rules)
    : rules_(rules), n_rows_(dataset.n_rows()), grower_(dataset, rules_.grow), leaves_(n_rows_) {}

FittedTree TreeFitter::classify(std::span<const int32_t> classes, size_t n_classes,
                                const double* factors, const Weights& weights, Random random) {
  pairs_.reserve(n_rows_);
  if (factors == nullptr) {
    std::fill_n(pairs_.data(), n_rows_, Pair{1, 1});
  } else {
    make_pairs(factors, 1, 0);
  }
  return grow({.pairs = {pairs_.data(), n_rows_},
               .traits = {.unit_hessian = true},
               .weights = weights,
               .bag = {},
               .classes = classes,
               .n_classes = n_classes},
              random);
}

FittedTree TreeFitter::regress(const Responses& responses, const Weights& weights,
                               std::span<const uint64_t> bag, Random random) {
  const size_t n_outputs = responses.n_outputs;
  const double unit = power_of_two_above(responses.largest);
  pairs_.reserve(n_outputs * n_rows_);
  for (size_t output = 0; output < n_outputs; ++output) {
    make_pairs(responses.values + output * responses.stride, -1 / unit, output);
  }
  FittedTree tree = grow({.pairs = {pairs_.data(), n_outputs * n_rows_},
                          .n_outputs = n_outputs,
                          .traits = {.gradient_unit = unit,
                                     .unit_hessian = true,
                                     .saturates = responses.curvatures != nullptr},
                          .weights = weights,
                          .bag = bag,
                          .classes = {}},
                         random);

  // The grower saw rounded responses. Its leaves stay only if they carry a constraint's bounds.
  const bool refits = rules_.grow.monotone_constraints.empty();
  const bool whole = weights.whole && tree.cover[0] <= kMostCopies;
  const double high_rounder = 3 * power_of_two_above(tree.cover[0]);
  const double n_terms = whole ? tree.cover[0] : static_cast<double>(n_rows_);
  tree.variance.assign(tree.n_nodes(), 0);
  for (size_t output = 0; output < n_outputs; ++output) {
    const auto sums =
        sum_moments(tree, {.leaves = leaves_.data(),
                           .responses = responses.values + output * responses.stride,
                           .curvatures = responses.curvatures,
                           .weights = weights.uniform() ? nullptr : weights.values.data(),
                           .bag = bag.empty() ? nullptr : bag.data(),
                           .whole_weights = whole || weights.uniform(),
                           .scale = 1 / unit,
                           .high_rounder = high_rounder,
                           .low_rounder = high_rounder * power_of_two_above(n_terms) * 0x1p-52});
    for (size_t node = 0; node < tree.n_nodes(); ++node) {
      const auto total = [&](size_t lane) { return sums[node].high[lane] + sums[node].low[lane]; };
      if (total(3) == 0) continue;
      const double mean = total(0) / total(3);
      const double spread = std::max(0.0, total(1) / total(3) - mean * mean);
      tree.variance[node] += spread * unit * unit / static_cast<double>(n_outputs);
      const double newton_step = total(2) > 0 ? total(0) / total(2) : 0;
      const double value = responses.curvatures == nullptr ? mean * unit : newton_step;
      if (refits) tree.value[node * n_outputs + output] = value;
    }
  }
  return tree;
}

// Outputs are filled in order, because the last vector of one spills into the next.
void TreeFitter::make_pairs(const double* values, double scale, size_t output) {
  for_rows(n_rows_, [&](size_t begin, size_t end, size_t) {
    kernels<LeafKernels>().make_pairs(values + begin, end - begin, scale,
                                      &pairs_[output * n_rows_ + begin]);
  });
}

FittedTree TreeFitter::grow(const TrainingRows& rows, Random random) {
  FittedTree tree{grower_.grow(rows, random), {}, {}};
  if (rules_.grow.keep_leaf_rows) {
    std::ranges::fill(leaves_, 0);
    grower_.find_bag_leaves(leaves_);
  } else {
    grower_.find_leaves(tree, leaves_);
  }
  if (rules_.leaf_cost > 0) {
    const std::vector<uint32_t> moved_to = prune_by_cost(tree, rules_.leaf_cost);
    for_rows(n_rows_, [&](size_t begin, size_t end, size_t) {
      for (size_t row = begin; row < end; ++row) leaves_[row] = moved_to[leaves_[row]];
    });
  }
  tree.n_rows = count_rows(tree, rows);
  return tree;
}

std::vector<int32_t> TreeFitter::count_rows(const Tree& tree, const TrainingRows& rows) const {
  const size_t n_nodes = tree.n_nodes();
  const size_t stride = round_up(n_nodes, 16) + 32;  // threads share no cache line
  std::vector<int32_t> counts(stride * team_size());
  const uint32_t* leaves = leaves_.data();
  for_rows(n_rows_, [&](size_t begin, size_t end, size_t thread) {
    int32_t* own = &counts[thread * stride];
    if (rows.bag.empty() && !rows.weights.has_zero) {
      return kernels<LeafKernels>().count_leaves(leaves + begin, end - begin, n_nodes, own);
    }
    for (size_t row = begin; row < end; ++row) {
      own[leaves[row]] += static_cast<int32_t>(holds(rows.bag, row)) & (rows.weights[row] > 0);
    }
  });
  for (size_t at = stride; at < counts.size(); ++at) counts[at % stride] += counts[at];
  counts.resize(n_nodes);
  for (size_t node = n_nodes; node-- > 0;) {
    if (!tree.is_leaf(node)) counts[node] = counts[tree.left[node]] + counts[tree.left[node] + 1];
  }
  return counts;
}

std::span<const Moments> TreeFitter::sum_moments(const FittedTree& tree, const MomentRows& rows) {
  const size_t n_nodes = tree.n_nodes();
  const size_t stride = n_nodes + 4;  // keeps one thread's prefetches off another's lines
  Moments* sums = moments_.reserve(stride * team_size());
  std::fill_n(sums, stride * team_size(), Moments{});
  for_rows(n_rows_, [&](size_t begin, size_t end, size_t thread) {
    kernels<LeafKernels>().add_moments(rows, begin, end, sums + thread * stride);
  });
  for (size_t node = n_nodes; node-- > 0;) {
    if (tree.is_leaf(node)) {
      for (size_t thread = 1; thread < team_size(); ++thread) {
        add_to(sums[node], sums[thread * stride + node]);
      }
    } else {
      add_to(sums[node], sums[tree.left[node]]);
      add_to(sums[node], sums[tree.left[node] + 1]);
    }
  }
  return {sums, n_nodes};
}

}  // namespace hornbeam
