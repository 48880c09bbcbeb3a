#include "objective/metrics/curve.h"

#include <algorithm>
#include <limits>

#include "base/exact_sum.h"
#include "base/parallel.h"
#include "simd/elementary.h"

namespace hornbeam {
namespace {

constexpr size_t kPieceItems = 16384;

// Twice the weight of the pairs that are in order, with ties as half.
__int128 ordered_pairs(std::span<const Scored> items, CurvePoint start) {
  __int128 pairs = 0;
  walk_curve(items, start, [&](CurvePoint before, CurvePoint after, uint64_t /*key*/) {
    pairs += __int128{after.negative - before.negative} * (after.positive + before.positive);
  });
  return pairs;
}

// Adds the integral of precision over the positives' weight. Along a step both weights grow
// linearly, so precision is a ratio of linear functions (Keilwagen, Grosse and Grau, 2014).
void integrate_precision(std::span<const Scored> items, CurvePoint start, ExactSum& sum) {
  constexpr size_t kBatch = 512;
  double shares[kBatch], lengths[kBatch], excesses[kBatch], growths[kBatch];
  size_t n = 0;
  const auto flush = [&] {
    apply(Elementary::log1p, growths, n, growths);
    for (size_t i = 0; i < n; ++i) shares[i] *= lengths[i] + excesses[i] * growths[i];
    sum.add({shares, n});
    n = 0;
  };
  walk_curve(items, start, [&](CurvePoint before, CurvePoint after, uint64_t /*key*/) {
    const auto total = static_cast<double>(before.positive + before.negative);
    const auto length = static_cast<double>(after.positive - before.positive);
    const double step =
        std::max(1.0, length + static_cast<double>(after.negative - before.negative));
    shares[n] = length / step;
    lengths[n] = length;
    excesses[n] = static_cast<double>(before.positive) - shares[n] * total;
    growths[n] = step / std::max(1.0, total);
    n += length > 0 ? 1 : 0;
    if (n == kBatch) flush();
  });
  flush();
}

}  // namespace

Curve::Curve(std::span<const Scored> items, const Collective& collective)
    : collective_(collective) {
  while (!items.empty()) {
    const Scored& last = items[std::min(items.size(), kPieceItems) - 1];
    const auto end = std::ranges::upper_bound(items, last.key, {}, &Scored::key);
    pieces_.push_back(items.first(end - items.begin()));
    items = items.subspan(end - items.begin());
  }
  starts_.resize(pieces_.size() + 1);
  parallel_for(pieces_.size(), [&](size_t piece, size_t /*thread*/) {
    CurvePoint weight;
    for (const Scored& item : pieces_[piece]) weight.add(item.payload);
    starts_[piece + 1] = weight;
  });
  for (size_t piece = 0; piece < pieces_.size(); ++piece) {
    starts_[piece + 1].positive += starts_[piece].positive;
    starts_[piece + 1].negative += starts_[piece].negative;
  }
  int64_t total[] = {starts_.back().positive, starts_.back().negative};
  int64_t above[] = {total[0], total[1]};
  collective.sum(total);
  collective.sum_before(above);
  total_ = {total[0], total[1]};
  for (CurvePoint& start : starts_) start = {start.positive + above[0], start.negative + above[1]};
}

double Curve::roc_area() const {
  std::vector<__int128> pairs(pieces_.size());
  parallel_for(pieces_.size(), [&](size_t piece, size_t /*thread*/) {
    pairs[piece] = ordered_pairs(pieces_[piece], starts_[piece]);
  });
  __int128 total = 0;
  for (const __int128 count : pairs) total += count;
  int64_t digits[4];
  for (int digit = 0; digit < 4; ++digit)
    digits[digit] = static_cast<uint32_t>(total >> (32 * digit));
  collective_.sum(digits);
  total = 0;
  for (int digit = 0; digit < 4; ++digit) total += __int128{digits[digit]} << (32 * digit);
  // In two halves, since not every platform's runtime converts 128 bits.
  const double count = static_cast<double>(static_cast<int64_t>(total >> 64)) * 0x1p64 +
                       static_cast<double>(static_cast<uint64_t>(total));
  return std::min(count / (2 * positive() * negative()), 1.0);
}

double Curve::precision_area() const {
  if (positive() == 0 || negative() == 0) return std::numeric_limits<double>::quiet_NaN();
  std::vector<ExactSum> sums(team_size());
  parallel_for(pieces_.size(), [&](size_t piece, size_t thread) {
    integrate_precision(pieces_[piece], starts_[piece], sums[thread]);
  });
  for (size_t thread = 1; thread < sums.size(); ++thread) sums[0].add(sums[thread]);
  ExactSum::merge({sums.data(), 1}, collective_);
  return sums[0].value() / positive();
}

}  // namespace hornbeam
