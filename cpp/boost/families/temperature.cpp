#include "boost/families/temperature.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "base/buffer.h"
#include "base/exact_sum.h"
#include "objective/link.h"

namespace hornbeam {
namespace {

constexpr int kMostSteps = 60;
constexpr double kTolerance = 1e-3;

// The sums over rows of the mean and variance of a row's votes, under softmax(scale * votes).
std::vector<double> vote_moments(std::span<const double> votes, size_t n_rows,
                                 std::span<const double> weights, double scale) {
  const size_t n_classes = votes.size() / n_rows;
  std::vector<Buffer<double>> scratch(team_size());
  const auto add = [&](size_t begin, size_t end, ExactSum* sums, size_t thread) {
    const size_t n = end - begin;
    double* chances = scratch[thread].reserve(n_classes * kSumBlock);
    for (size_t k = 0; k < n_classes; ++k) {
      for (size_t i = 0; i < n; ++i) chances[k * n + i] = scale * votes[k * n_rows + begin + i];
    }
    apply_link_by_output(Link::softmax, chances, n, n, n_classes);
    double means[kSumBlock] = {};
    double variances[kSumBlock] = {};
    for (size_t k = 0; k < n_classes; ++k) {
      for (size_t i = 0; i < n; ++i) {
        const double vote = votes[k * n_rows + begin + i];
        means[i] += chances[k * n + i] * vote;
        variances[i] += chances[k * n + i] * vote * vote;
      }
    }
    for (size_t i = 0; i < n; ++i) variances[i] -= means[i] * means[i];
    sums[0].add({means, n}, weights_between(weights, begin, end));
    sums[1].add({variances, n}, weights_between(weights, begin, end));
  };
  return sum_blocks(n_rows, 2, Collective::local(), add);
}

}  // namespace

double fit_vote_scale(std::span<const double> votes, std::span<const int32_t> classes,
                      std::span<const double> weights, double smoothing) {
  const size_t n_rows = classes.size();
  Buffer<double> own_votes(n_rows);
  for (size_t row = 0; row < n_rows; ++row) own_votes[row] = votes[classes[row] * n_rows + row];
  // At the minimum, the expected vote equals the vote for the label.
  const double target = (1 - smoothing) * exact_sum(own_votes, weights);
  if (target <= 0) return 0;

  double low = 0;
  double high = std::numeric_limits<double>::infinity();
  double scale = 0;
  for (int step = 0; step < kMostSteps; ++step) {
    const std::vector<double> moments = vote_moments(votes, n_rows, weights, scale);
    (moments[0] < target ? low : high) = scale;
    double next = scale + (target - moments[0]) / moments[1];
    if (!(low <= next && next <= high && std::isfinite(next))) {
      next = std::min((low + high) / 2, 2 * low + 1);
    }
    if (std::abs(next - scale) <= kTolerance * next) return next;
    scale = next;
  }
  return scale;
}

}  // namespace hornbeam
