// Items are dealt into buckets that divide their range evenly, until the buckets are so small that
// one pass of insertion finishes the job. Ties, which early rounds are full of, stop at once.
#include "base/score_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "base/buffer.h"
#include "base/parallel.h"

namespace hornbeam {
namespace {

constexpr size_t kFewItems = 24;
constexpr size_t kCachedItems = 32768;  // a range this small is dealt straight into tiny buckets
constexpr size_t kWideBuckets = 512;    // a larger one into as many as the cache can fill at once

struct KeyRange {
  uint64_t low = UINT64_MAX;
  uint64_t high = 0;

  void include(std::span<const Scored> items) {
    KeyRange found = *this;
    for (const Scored& item : items) {
      found = {std::min(found.low, item.key), std::max(found.high, item.key)};
    }
    *this = found;
  }
};

// Divides scores of both signs evenly, as suits margins. Otherwise it divides the keys evenly,
// which is a logarithmic scale, suits probabilities, and always makes progress.
class Buckets {
 public:
  Buckets(KeyRange range, size_t wanted, bool may_be_linear)
      : low_key_(range.low), low_(value_of_key(range.low)) {
    const double high = value_of_key(range.high);
    scale_ = static_cast<double>(wanted - 1) / (high - low_);
    linear_ = may_be_linear && low_ < 0 && high > 0 && std::isnormal(scale_);
    const uint64_t width = range.high - range.low;
    shift_ = std::max<int>(0, std::bit_width(width) - std::bit_width(wanted / 2));
    size_ = linear_ ? wanted : (width >> shift_) + 1;
  }

  size_t size() const { return size_; }

  template <class Visit>
  void each(std::span<const Scored> items, const Visit& visit) const {
    const Buckets self = *this;  // a copy, which stores to the items can't alias
    if (linear_) {
      for (const Scored item : items) {
        visit(item, static_cast<int64_t>((value_of_key(item.key) - self.low_) * self.scale_));
      }
    } else {
      for (const Scored item : items) visit(item, (item.key - self.low_key_) >> self.shift_);
    }
  }

 private:
  uint64_t low_key_;
  double low_;
  double scale_;
  bool linear_;
  int shift_;
  size_t size_;
};

// `target` may be the items themselves.
void insert_all(std::span<const Scored> items, Scored* target) {
  for (size_t next = 0; next < items.size(); ++next) {
    const Scored item = items[next];
    size_t place = next;
    for (; place > 0 && target[place - 1].key > item.key; --place) {
      target[place] = target[place - 1];
    }
    target[place] = item;
  }
}

// Both leave the result in `target`, which is either the items' own array or `spare`.
void sort_to(std::span<Scored> items, Scored* spare, Scored* target, size_t depth);

void sort_cached(std::span<Scored> items, Scored* spare, Scored* target, size_t depth) {
  KeyRange range;
  range.include(items);
  if (range.low == range.high) {
    if (target != items.data()) std::ranges::copy(items, target);
    return;
  }
  const Buckets buckets(range, 4 * items.size(), depth < 3);
  std::vector<uint16_t> places(buckets.size());
  buckets.each(items, [&](Scored /*item*/, size_t bucket) { ++places[bucket]; });
  std::vector<std::array<size_t, 2>> crowded;
  size_t place = 0;
  for (uint16_t& count : places) {
    if (count > kFewItems) [[unlikely]] {
      crowded.push_back({place, count});
    }
    place += std::exchange(count, static_cast<uint16_t>(place));
  }
  buckets.each(items, [&](Scored item, size_t bucket) { spare[places[bucket]++] = item; });
  for (const auto [first, count] : crowded) {
    sort_cached({spare + first, count}, &items[first], spare + first, depth + 1);
  }
  insert_all({spare, items.size()}, target);
}

void sort_wide(std::span<Scored> items, Scored* spare, Scored* target, size_t depth) {
  const size_t grain = std::max(kCachedItems, divide_up(items.size(), 4 * team_size()));
  const size_t n_parts = divide_up(items.size(), grain);
  const auto each_part = [&](const auto& visit) {
    parallel_ranges(items.size(), grain, [&](size_t begin, size_t end, size_t /*thread*/) {
      visit(begin / grain, items.subspan(begin, end - begin));
    });
  };
  std::vector<KeyRange> ranges(n_parts);
  each_part([&](size_t part, std::span<const Scored> own) { ranges[part].include(own); });
  KeyRange range;
  for (const KeyRange& part : ranges) {
    range = {std::min(range.low, part.low), std::max(range.high, part.high)};
  }
  if (range.low == range.high) {
    if (target != items.data()) std::ranges::copy(items, target);
    return;
  }

  const Buckets buckets(range, std::clamp<size_t>(items.size() / 4096, 32, kWideBuckets),
                        depth < 3);
  std::vector<std::array<size_t, kWideBuckets>> places(n_parts);
  each_part([&](size_t part, std::span<const Scored> own) {
    buckets.each(own,
                 [&counts = places[part]](Scored /*item*/, size_t bucket) { ++counts[bucket]; });
  });
  std::vector<size_t> starts(buckets.size() + 1);
  for (size_t bucket = 0, place = 0; bucket < buckets.size(); ++bucket) {
    for (auto& counts : places) place += std::exchange(counts[bucket], place);
    starts[bucket + 1] = place;
  }
  each_part([&](size_t part, std::span<const Scored> own) {
    buckets.each(own, [&next = places[part], spare](Scored item, size_t bucket) {
      Scored* place = spare + next[bucket]++;
      *place = item;
      __builtin_prefetch(place + 8, 1);
    });
  });
  parallel_for(buckets.size(), [&](size_t bucket, size_t /*thread*/) {
    const size_t first = starts[bucket];
    sort_to({spare + first, starts[bucket + 1] - first}, items.data() + first, target + first,
            depth + 1);
  });
}

void sort_to(std::span<Scored> items, Scored* spare, Scored* target, size_t depth) {
  if (items.size() <= kFewItems) return insert_all(items, target);
  if (items.size() <= kCachedItems) return sort_cached(items, spare, target, depth);
  sort_wide(items, spare, target, depth);
}

}  // namespace

void sort_scored(std::span<Scored> items, Scored* spare) { sort_to(items, spare, items.data(), 0); }

}  // namespace hornbeam
