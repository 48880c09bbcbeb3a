#include "objective/label_statistics.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/exact_sum.h"
#include "base/selection.h"
#include "simd/elementary.h"

namespace hornbeam {
namespace {

// The weighted sums of the two terms that fill(values, n, first, second) gives each row, divided.
template <class Fill>
double ratio_of_sums(std::span<const double> values, const Targets& targets, const Fill& fill) {
  const std::vector<double> sums =
      sum_blocks(values.size(), 2, *targets.collective,
                 [&](size_t begin, size_t end, ExactSum* sum, size_t /*thread*/) {
                   double terms[2][kSumBlock];
                   fill(&values[begin], end - begin, terms[0], terms[1]);
                   const auto weights = weights_between(targets.weights.values, begin, end);
                   sum[0].add({terms[0], end - begin}, weights);
                   sum[1].add({terms[1], end - begin}, weights);
                 });
  return sums[0] / sums[1];
}

double mean_of(Elementary function, std::span<const double> values, const Targets& targets) {
  const auto fill = [=](const double* block, size_t n, double* results, double* ones) {
    apply(function, block, n, results);
    std::fill_n(ones, n, 1);
  };
  return ratio_of_sums(values, targets, fill);
}

double total_of(const Targets& targets) {
  return total_weight(targets.n_rows, targets.weights.values, *targets.collective);
}

}  // namespace

double weighted_mean(std::span<const double> values, const Targets& targets) {
  const double sum = exact_sum(values, targets.weights.values, *targets.collective);
  return sum / total_of(targets);
}

double mean_in_log_space(std::span<const double> values, const Targets& targets) {
  return apply(Elementary::expm1, mean_of(Elementary::log1p, values, targets));
}

double log_skew(std::span<const double> values, const Targets& targets) {
  const double log_of_mean = portable_log(weighted_mean(values, targets));
  return log_of_mean - mean_of(Elementary::log, values, targets);
}

double mean_of_positives(std::span<const double> values, const Targets& targets) {
  return ratio_of_sums(values, targets,
                       [](const double* block, size_t n, double* kept, double* ones) {
                         for (size_t i = 0; i < n; ++i) {
                           kept[i] = block[i] > 0 ? block[i] : 0;
                           ones[i] = block[i] > 0 ? 1 : 0;
                         }
                       });
}

double mean_of_intervals(const Targets& targets) {
  const auto middles = [&](const double* lower, size_t n, double* middle, double* known) {
    for (size_t i = 0; i < n; ++i) {
      const double upper = lower[i + targets.n_rows];
      const double low = std::isfinite(lower[i]) ? lower[i] : upper;
      const double high = std::isfinite(upper) ? upper : low;
      known[i] = std::isfinite(low) ? 1 : 0;
      middle[i] = std::isfinite(low) ? (low + high) / 2 : 0;
    }
  };
  return ratio_of_sums(targets.column(0), targets, middles);
}

double label_quantile(std::span<const double> values, double level, const Targets& targets) {
  const Weights& weights = targets.weights;
  if (!weights.whole) return weighted_quantile(values, weights.values, level, *targets.collective);
  const double position = level * (total_of(targets) + 1) - 1;
  return value_at_position(values, weights.values, position, *targets.collective);
}

std::vector<std::array<double, 2>> label_ranges(const Targets& targets) {
  std::vector<double> ends;  // negated where the least is wanted, since workers exchange maxima
  for (size_t label = 0; label < targets.n_labels; ++label) {
    const std::span<const double> values = targets.column(label);
    double low = std::numeric_limits<double>::infinity();
    double high = -low;
    for (size_t row = 0; row < values.size(); ++row) {
      if (targets.weights.has_zero && targets.weights[row] == 0) continue;
      low = std::min(low, values[row]);
      high = std::max(high, values[row]);
    }
    ends.insert(ends.end(), {-low, high});
  }
  targets.collective->max(ends);
  std::vector<std::array<double, 2>> ranges;
  for (size_t end = 0; end < ends.size(); end += 2) ranges.push_back({-ends[end], ends[end + 1]});
  return ranges;
}

double range_unit(const Targets& targets) {
  double range = 0;
  double size = 0;
  for (const auto [low, high] : label_ranges(targets)) {
    range = std::max(range, high - low);
    size = std::max({size, -low, high});
  }
  const double scale = range > 0 ? range : size > 0 ? size : 1;
  return std::ldexp(1.0, std::clamp(std::ilogb(scale), -1000, 1000));
}

double label_spread(const Targets& targets) {
  const double mean = weighted_mean(targets.column(0), targets);
  const auto distances = [=](const double* block, size_t n, double* distance, double* ones) {
    for (size_t i = 0; i < n; ++i) distance[i] = std::abs(block[i] - mean);
    std::fill_n(ones, n, 1);
  };
  return ratio_of_sums(targets.column(0), targets, distances);
}

std::vector<double> class_shares(const Targets& targets, size_t n_classes) {
  std::vector<double> shares =
      sum_blocks(targets.n_rows, n_classes, *targets.collective,
                 [&](size_t begin, size_t end, ExactSum* sums, size_t /*thread*/) {
                   for (size_t row = begin; row < end; ++row) {
                     sums[static_cast<size_t>(targets.labels[row])].add(targets.weights[row]);
                   }
                 });
  const double total = total_of(targets);
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace hornbeam
