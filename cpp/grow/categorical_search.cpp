// Splits on categories. Sorted by the values that they would have as leaves, the best set to split
// off is at one end (Fisher, 1958), so the ordinary scan can find it.
//
// Among many categories some set always fits the noise well. So, unless cat_smoothing is 0, they
// are sorted by how significant their values are, the rarest of a large column are left with the
// rest, and a set's gain pays for the number of sets that it was chosen from.
#include <algorithm>
#include <cmath>

#include "grow/split_search.h"
#include "simd/elementary.h"

namespace hornbeam {

// With several outputs or classes there is no best order. The one that varies most stands for all.
size_t SplitSearch::most_telling_lane(const ColumnSums& sums, size_t n_bins) const {
  const GainRule& rule = context_.rule;
  const bool newton = rule.criterion == Criterion::newton;
  if (rule.n_lanes <= (newton ? 1 : 2)) return 0;
  std::vector<double> spread(rule.n_lanes);
  const double node_weight = weight_up_to(sums, sums.n_cuts);
  for (size_t index = 0; index < n_bins; ++index) {
    const double weight =
        weight_up_to(sums, index) - (index == 0 ? 0 : weight_up_to(sums, index - 1));
    for (size_t lane = 0; lane < rule.n_lanes && weight > 0; ++lane) {
      const size_t channel = newton ? 2 * lane : lane;
      const double own = newton ? sum_in_bin(sums, channel + 1, index) : weight;
      const double all = newton ? sums_.totals[channel + 1] : node_weight;
      const double excess = sum_in_bin(sums, channel, index) - sums_.totals[channel] * own / all;
      spread[lane] += excess * excess / (own + rule.lambda);
    }
  }
  return static_cast<size_t>(std::ranges::max_element(spread) - spread.begin());
}

void SplitSearch::order_categories(const ColumnSums& sums, size_t n_bins, bool many) {
  const GainRule& rule = context_.rule;
  const bool newton = rule.criterion == Criterion::newton;
  const size_t channel = most_telling_lane(sums, n_bins) * (newton ? 2 : 1);
  const double prior = context_.options.cat_smoothing * context_.statistics.mean_row_weight;
  const double node_weight = newton ? sums_.totals[channel + 1] : weight_up_to(sums, sums.n_cuts);
  const double mean = sums_.totals[channel] / node_weight;
  scratch_.order.clear();
  double before = 0;
  for (uint32_t index = 0; index < n_bins; ++index) {
    const double running = weight_up_to(sums, index);
    double weight = running - std::exchange(before, running);
    if (weight == 0 || (many && weight < prior)) continue;
    if (newton) weight = sum_in_bin(sums, channel + 1, index);
    const double sum = sum_in_bin(sums, channel, index);
    const double key = prior > 0 ? (mean * weight - sum) / std::sqrt(weight + prior)
                                 : newton_step(rule, sum, weight, -1e300, 1e300);
    scratch_.order.emplace_back(key, index);
  }
}

// For sets of 1 to `size` categories. Under pure noise the best of m splits gains about 2 log m
// times the noise, but sets overlap; the factor here did best on held-out data.
const double* SplitSearch::selection_penalties(size_t n_categories, size_t size) {
  constexpr double kFactor = 1.2;
  if (context_.statistics.noise == 0) return nullptr;
  double* penalties = scratch_.penalties.reserve(size);
  for (size_t place = 0; place < size; ++place) {
    penalties[place] = static_cast<double>(n_categories - place) / static_cast<double>(place + 1);
  }
  apply(Elementary::log, penalties, size, penalties);
  double log_choices = 0;
  for (size_t place = 0; place < size; ++place) {
    log_choices += penalties[place];
    penalties[place] = kFactor * context_.statistics.noise * std::max(0., log_choices);
  }
  return penalties;
}

void SplitSearch::consider_single_categories(uint32_t column, const ColumnSums& sums,
                                             const Sums& missing) {
  const size_t n_channels = node_.totals.size();
  const size_t size = sums.n_cuts + (missing.empty() ? 1 : 0);
  double* own = scratch_.sums.reserve(n_channels * size);
  for (size_t channel = 0; channel < n_channels; ++channel) {
    for (size_t index = 0; index < size; ++index) {
      own[channel * size + index] = sum_in_bin(sums, channel, index);
    }
  }
  for (const bool with_missing : {false, true}) {
    if (with_missing && missing.empty()) break;
    const Candidates candidates{own, size, size, with_missing ? missing.data() : nullptr};
    const ScanResult result = scan(candidates);
    if (!accept(column, candidates, result)) continue;
    swap_sides();
    // An empty category here means that the missing values go right alone.
    if (context_.statistics.weight_of(own + result.index, size) > 0) {
      best_.categories_right = {static_cast<int32_t>(sums.bin(result.index))};
    }
    best_.missing_left = !with_missing;
    best_.saw_missing = !missing.empty();
    if (missing.empty()) send_missing_to_heavier_side();
  }
}

void SplitSearch::consider_categories(uint32_t column, const ColumnSums& sums) {
  const GrowOptions& options = context_.options;
  const uint32_t n_categories = context_.dataset.cuts().missing_bin(column);
  const Sums missing = missing_sums(column, sums);
  if (n_categories < options.max_cat_to_onehot) {
    return consider_single_categories(column, sums, missing);
  }
  order_categories(sums, sums.n_cuts + (missing.empty() ? 1 : 0),
                   n_categories > options.max_cat_threshold);
  auto& order = scratch_.order;
  const size_t size = std::min(order.size(), std::max<size_t>(2, options.max_cat_threshold) - 1);
  if (size == 0) return;
  const double* penalties = selection_penalties(order.size(), size);
  // Only the two ends need to be in order.
  if (order.size() > 3 * size) {
    std::ranges::nth_element(order, order.begin() + static_cast<ptrdiff_t>(size));
    std::nth_element(order.begin() + static_cast<ptrdiff_t>(size),
                     order.end() - static_cast<ptrdiff_t>(size), order.end());
    order.erase(order.begin() + static_cast<ptrdiff_t>(size),
                order.end() - static_cast<ptrdiff_t>(size));
  }
  std::ranges::sort(order);

  const size_t n_channels = node_.totals.size();
  double* running = scratch_.sums.reserve(n_channels * size);
  for (int end = 0; end < 2; ++end, std::ranges::reverse(order)) {
    for (size_t channel = 0; channel < n_channels; ++channel) {
      double sum = 0;
      for (size_t place = 0; place < size; ++place) {
        running[channel * size + place] = sum += sum_in_bin(sums, channel, order[place].second);
      }
    }
    const Candidates candidates{running, size, size, nullptr, 0, penalties};
    const ScanResult result = scan(candidates);
    if (!accept(column, candidates, result)) continue;
    swap_sides();
    for (size_t place = 0; place <= result.index; ++place) {
      best_.categories_right.push_back(static_cast<int32_t>(sums.bin(order[place].second)));
    }
    best_.missing_left = true;
    best_.saw_missing = !missing.empty();
    if (missing.empty()) send_missing_to_heavier_side();
  }
}

}  // namespace hornbeam
