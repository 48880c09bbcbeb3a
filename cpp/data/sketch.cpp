#include "data/sketch.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/sort_key.h"

namespace hornbeam {
namespace {

void count(Bucket& bucket, double value, int64_t weight) {
  bucket.low = std::min(bucket.low, value);
  bucket.high = std::max(bucket.high, value);
  bucket.weight += weight;
}

double total_weight(std::span<const Bucket> buckets) {
  int64_t total = 0;
  for (const Bucket& bucket : buckets) total += bucket.weight;
  return static_cast<double>(total);
}

// Cuts at the edge between buckets that is nearest to each quantile i / n_quantiles.
std::vector<Bucket> cut_at_quantiles(std::span<const Bucket> buckets, double n_quantiles) {
  const double total = total_weight(buckets);
  std::vector<Bucket> bins;
  int64_t before = 0;
  double previous = -1;
  for (const Bucket& bucket : buckets) {
    const auto middle = static_cast<double>(2 * before + bucket.weight) / 2;
    const auto passed = static_cast<double>(static_cast<int64_t>(middle * n_quantiles / total));
    if (std::min(passed, n_quantiles - 1) > previous) bins.push_back({.low = bucket.low});
    bins.back().high = bucket.high;
    bins.back().weight += bucket.weight;
    previous = passed;
    before += bucket.weight;
  }
  return bins;
}

std::vector<Bucket> cut_finely(std::span<const Bucket> buckets, size_t max_bin) {
  if (buckets.size() <= max_bin) return {buckets.begin(), buckets.end()};
  constexpr int kMostDoublings = 24;
  std::vector<Bucket> bins = cut_at_quantiles(buckets, static_cast<double>(max_bin));
  for (int doubling = 1; doubling <= kMostDoublings && bins.size() < max_bin; ++doubling) {
    auto finer = cut_at_quantiles(buckets, static_cast<double>(max_bin << doubling));
    if (finer.size() > max_bin) break;
    bins = std::move(finer);
  }
  return bins;
}

// Only bins 2i and 2i + 1 are paired, which keeps the cuts at the median and the quartiles.
void join_lightest_pair(std::vector<Bucket>& bins) {
  const auto weight = [](auto pair) { return pair[0].weight + pair[1].weight; };
  auto lightest = bins.begin() + 2;
  for (auto pair = lightest; pair + 2 < bins.end(); pair += 2) {
    if (weight(pair) < weight(lightest)) lightest = pair;
  }
  *lightest = {lightest[0].low, lightest[1].high, weight(lightest)};
  bins.erase(lightest + 1);
}

}  // namespace

std::vector<Bucket> join_into_bins(std::span<const Bucket> buckets, size_t max_bin) {
  constexpr size_t kByteCodes = 256;
  std::vector<Bucket> bins = cut_finely(buckets, max_bin);
  if (max_bin == kByteCodes && bins.size() == kByteCodes) join_lightest_pair(bins);
  return bins;
}

size_t QuantileSketch::Division::bucket_of(double value) const {
  if (scale == 0) return first + ((sort_key(value) - low_key) >> shift);
  return first + static_cast<size_t>(static_cast<int64_t>((value - low) * scale));
}

size_t QuantileSketch::first_pass_size(const Bucket& nonzero, size_t max_bin) {
  constexpr size_t kLargest = size_t{1} << 18;
  if (nonzero.low >= nonzero.high) return 4;
  return std::min({4 * static_cast<size_t>(nonzero.weight), 24 * max_bin, kLargest});
}

QuantileSketch::QuantileSketch(const Bucket& nonzero, int64_t weight_of_zero, size_t max_bin)
    : max_bin_(max_bin), weight_of_zero_(weight_of_zero) {
  Bucket range = nonzero;
  if (weight_of_zero > 0) count(range, 0, 1);
  if (nonzero.low < nonzero.high) {
    divide(range, first_pass_size(nonzero, max_bin), true);
    return;
  }
  // At most two values, which each get a bin whatever they weigh.
  if (range.weight > 0) leaves_.push_back({range.low, range.low, 1});
  if (range.low < range.high) leaves_.push_back({range.high, range.high, 1});
}

void QuantileSketch::divide(const Bucket& range, size_t size, bool evenly) {
  const double scale = (static_cast<double>(size) - 0.5) / (range.high - range.low);
  const uint64_t key_span = sort_key(range.high) - sort_key(range.low);
  const int spare_bits = static_cast<int>(std::bit_width(key_span) - std::bit_width(size)) + 1;
  divisions_.push_back({.low = range.low,
                        .scale = evenly && std::isnormal(scale) ? scale : 0,
                        .low_key = sort_key(range.low),
                        .shift = std::max(0, spare_bits),
                        .first = buckets_.size(),
                        .size = size});
  buckets_.resize(buckets_.size() + size);
}

void QuantileSketch::add(const double* values, const int64_t* weights, size_t n_values) {
  const Division root = divisions_.front();
  const size_t last = root.size - 1;
  const size_t first_open = first_open_;
  Bucket* buckets = buckets_.data();
  if (first_open == 0 && root.scale != 0 && weights == nullptr) {
    // The usual case. Finding the buckets first lets many cache misses overlap.
    constexpr size_t kAtOnce = 256;
    int32_t found[kAtOnce];
    for (size_t first = 0; first < n_values; first += kAtOnce) {
      const size_t size = std::min(kAtOnce, n_values - first);
      for (size_t index = 0; index < size; ++index) {
        const double place = (values[first + index] - root.low) * root.scale;
        found[index] =
            static_cast<int32_t>(std::max(0., std::min(static_cast<double>(last), place)));
      }
      for (size_t index = 0; index < size; ++index)
        count(buckets[found[index]], values[first + index], 1);
    }
    return;
  }
  for (size_t index = 0; index < n_values; ++index) {
    const double value = values[index];
    // The bounds only matter if the caller's data changes between passes.
    size_t bucket = std::min(root.bucket_of(value), last);
    while (bucket < first_open && division_of_[bucket] != 0) {
      const Division& division = divisions_[division_of_[bucket]];
      bucket =
          std::clamp(division.bucket_of(value), division.first, division.first + division.size - 1);
    }
    if (bucket >= first_open) count(buckets[bucket], value, weights ? weights[index] : 1);
  }
}

void QuantileSketch::collect_leaves() {
  std::vector<uint32_t> found(leaf_buckets_.size() + buckets_.size() - first_open_ + 1);
  size_t n_found = 0;
  const auto collect = [&](const Division& division) {
    for (size_t bucket = division.first; bucket < division.first + division.size; ++bucket) {
      found[n_found] = static_cast<uint32_t>(bucket);
      n_found += buckets_[bucket].weight > 0 ? 1 : 0;
    }
  };
  if (first_open_ == 0) collect(divisions_.front());
  for (const uint32_t bucket : leaf_buckets_) {
    if (division_of_[bucket] == 0) {
      found[n_found++] = bucket;
    } else {
      collect(divisions_[division_of_[bucket]]);
    }
  }
  found.resize(n_found);
  leaf_buckets_ = std::move(found);
  leaves_.resize(n_found);
  for (size_t leaf = 0; leaf < n_found; ++leaf) leaves_[leaf] = buckets_[leaf_buckets_[leaf]];
}

std::vector<bool> QuantileSketch::too_coarse(double total) const {
  std::vector<bool> coarse(leaves_.size());
  const double step = total / static_cast<double>(max_bin_);
  const double tolerance = step / 8;
  int64_t before = 0;
  for (size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
    const auto start = static_cast<double>(before);
    before += leaves_[leaf].weight;
    if (leaves_[leaf].low == leaves_[leaf].high) continue;
    const double next_quantile = std::ceil((start + tolerance) / step) * step;
    coarse[leaf] =
        leaves_.size() <= max_bin_ || next_quantile < static_cast<double>(before) - tolerance;
  }
  return coarse;
}

void QuantileSketch::end_pass() {
  const double zero = 0;
  if (weight_of_zero_ > 0) add(&zero, &weight_of_zero_, 1);
  collect_leaves();
  first_open_ = buckets_.size();
  const double total = total_weight(leaves_);
  const std::vector<bool> coarse = too_coarse(total);
  for (size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
    if (!coarse[leaf]) continue;
    constexpr size_t kFewestBuckets = 16;
    const double share = static_cast<double>(leaves_[leaf].weight) / total;
    const auto size = static_cast<size_t>(2 * share * static_cast<double>(divisions_[0].size));
    division_of_.resize(first_open_);
    division_of_[leaf_buckets_[leaf]] = static_cast<uint32_t>(divisions_.size());
    divide(leaves_[leaf], std::max(kFewestBuckets, size), false);
  }
}

}  // namespace hornbeam
