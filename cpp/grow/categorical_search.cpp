// Splits on categories. Sorted by the values that they would have as leaves, the best set to split
// off is at one end (Fisher, 1958), so the ordinary scan can find it.
//
// Among many categories some set always fits the noise well. So, unless cat_smoothing is 0, they
// are sorted by how significant their values are, the rarest of a large column are left with the
// rest, and a set's gain pays for the number of sets that it was chosen from.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "grow/category_kernels.h"
#include "grow/split_search.h"
#include "simd/elementary.h"

namespace hornbeam {
namespace {

// Drops categories from the middle of the keys' range, but keeps at least n_wanted at each end.
size_t drop_middle(double* keys, uint32_t* indices, size_t size, size_t n_wanted) {
  constexpr size_t kClasses = 256;
  double low = keys[0];
  double high = keys[0];
  for (const double key : std::span(keys, size)) {
    low = std::min(low, key);
    high = std::max(high, key);
  }
  const double scale = (kClasses - 0.5) / (high - low);
  if (!std::isnormal(scale)) return size;
  const auto class_of = [=](double key) { return static_cast<uint32_t>((key - low) * scale); };
  uint32_t counts[kClasses] = {};
  for (const double key : std::span(keys, size)) ++counts[class_of(key)];
  size_t begin = 0;
  size_t end = kClasses;
  for (size_t kept = 0; kept < n_wanted;) kept += counts[begin++];
  for (size_t kept = 0; kept < n_wanted;) kept += counts[--end];
  if (begin >= end) return size;
  size_t n_kept = 0;
  for (size_t index = 0; index < size; ++index) {
    const bool keep = class_of(keys[index]) - begin >= end - begin;
    keys[n_kept] = keys[index];
    indices[n_kept] = indices[index];
    n_kept += keep ? 1 : 0;
  }
  return n_kept;
}

// Some of the keyed categories in order, with the true first and last n_wanted among them.
std::span<uint32_t> sort_ends(CategoryScratch& scratch, size_t size, size_t n_wanted) {
  constexpr size_t kFew = 256;
  double* keys = scratch.keys.data();
  uint32_t* indices = scratch.indices.data();
  if (size > 2 * n_wanted + 32) size = drop_middle(keys, indices, size, n_wanted);
  const std::span order(scratch.order.reserve(size), size);
  if (size <= kFew) {
    kernels<CategoryKernels>().sort_few(keys, indices, size, order.data());
    return order;
  }
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [keys](uint32_t place) { return keys[place]; });
  for (uint32_t& place : order) place = indices[place];
  return order;
}

}  // namespace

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

// Lists the categories that may be in a set, with the keys that order them. Returns their number.
size_t SplitSearch::key_categories(const ColumnSums& sums, size_t n_bins, bool many) {
  const GainRule& rule = context_.rule;
  const bool newton = rule.criterion == Criterion::newton;
  const size_t channel = most_telling_lane(sums, n_bins) * (newton ? 2 : 1);
  const double prior = context_.options.cat_smoothing * context_.statistics.mean_row_weight;
  const double least = std::max(1., many ? prior : 0);
  uint32_t* indices = scratch_.indices.reserve(n_bins);
  double* weights = scratch_.weights.reserve(n_bins);
  double* keys = scratch_.keys.reserve(n_bins);
  size_t size = 0;
  double before = 0;
  for (uint32_t index = 0; index < n_bins; ++index) {
    const double running = weight_up_to(sums, index);
    indices[size] = index;
    weights[size] = running - before;
    size += running - before >= least ? 1 : 0;
    before = running;
  }
  for (size_t place = 0; place < size; ++place) {
    keys[place] = sum_in_bin(sums, channel, indices[place]);
    if (newton && channel > 0) weights[place] = sum_in_bin(sums, channel + 1, indices[place]);
    if (prior == 0) keys[place] = newton_step(rule, keys[place], weights[place], -1e300, 1e300);
  }
  if (prior > 0) {
    const double weight = newton ? sums_.totals[channel + 1] : weight_up_to(sums, sums.n_cuts);
    kernels<CategoryKernels>().significance(keys, weights, size, sums_.totals[channel] / weight,
                                            prior, keys);
  }
  return size;
}

// For sets of 1 to `size` categories. Under pure noise the best of m splits gains about 2 log m
// times the noise, but sets overlap; the factor here did best on held-out data.
const double* SplitSearch::selection_penalties(size_t n_categories, size_t size) {
  constexpr double kFactor = 1.2;
  if (context_.options.cat_smoothing == 0 || context_.statistics.noise == 0) return nullptr;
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
  const size_t n_keyed = key_categories(sums, sums.n_cuts + (missing.empty() ? 1 : 0),
                                        n_categories > options.max_cat_threshold);
  const size_t size = std::min(n_keyed, std::max<size_t>(2, options.max_cat_threshold) - 1);
  if (size == 0) return;
  const double* penalties = selection_penalties(n_keyed, size);
  const std::span<uint32_t> order = sort_ends(scratch_, n_keyed, size);

  const size_t n_channels = node_.totals.size();
  double* running = scratch_.sums.reserve(n_channels * size);
  for (int end = 0; end < 2; ++end, std::ranges::reverse(order)) {
    for (size_t channel = 0; channel < n_channels; ++channel) {
      double sum = 0;
      for (size_t place = 0; place < size; ++place) {
        running[channel * size + place] = sum += sum_in_bin(sums, channel, order[place]);
      }
    }
    const Candidates candidates{running, size, size, nullptr, 0, penalties};
    const ScanResult result = scan(candidates);
    if (!accept(column, candidates, result)) continue;
    swap_sides();
    for (size_t place = 0; place <= result.index; ++place) {
      best_.categories_right.push_back(static_cast<int32_t>(sums.bin(order[place])));
    }
    best_.missing_left = true;
    best_.saw_missing = !missing.empty();
    if (missing.empty()) send_missing_to_heavier_side();
  }
}

}  // namespace hornbeam
