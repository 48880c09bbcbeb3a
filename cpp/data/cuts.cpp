#include "data/cuts.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace hornbeam {

double threshold_between(double low, double high) {
  constexpr double kLargestFloat = std::numeric_limits<float>::max();
  double middle = low / 2 + high / 2;
  if (std::isinf(low)) middle = -kLargestFloat;
  if (std::isinf(high)) middle = kLargestFloat;
  const auto separates = [&](double threshold) { return low < threshold && threshold <= high; };
  for (const double near : {middle, high}) {
    const auto rounded = static_cast<float>(near);
    if (separates(rounded) && static_cast<float>(low) < rounded && std::isfinite(rounded)) {
      return rounded;
    }
  }
  return separates(middle) ? middle : high;
}

void Cuts::add_numeric(std::span<const Bucket> bins, bool has_missing) {
  static constexpr Bucket kPlaceholder[] = {{.low = 0, .high = 0}};
  if (bins.empty()) bins = kPlaceholder;
  columns_.push_back(
      {.offset = lows_.size(),
       .missing_bin = static_cast<uint32_t>(bins.size()),
       .categorical = false,
       .has_missing = has_missing,
       .exact = std::ranges::all_of(bins, [](const Bucket& bin) { return bin.low == bin.high; })});
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    lows_.push_back(bins[bin].low);
    highs_.push_back(bins[bin].high);
    const bool last = bin + 1 == bins.size();
    thresholds_.push_back(last ? 0 : threshold_between(bins[bin].high, bins[bin + 1].low));
  }
}

void Cuts::add_categorical(size_t n_categories) {
  columns_.push_back({.offset = 0,
                      .missing_bin = static_cast<uint32_t>(n_categories),
                      .categorical = true,
                      .has_missing = true,
                      .exact = true});
}

uint32_t Cuts::bin_of(size_t column, double value) const {
  if (categorical(column)) return bin_of_category(value, missing_bin(column));
  if (std::isnan(value)) return missing_bin(column);
  const auto edges = thresholds(column);
  return static_cast<uint32_t>(std::ranges::upper_bound(edges, value) - edges.begin());
}

}  // namespace hornbeam
