#include "base/selection.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "base/buffer.h"
#include "base/exact_sum.h"
#include "base/parallel.h"
#include "base/sort_key.h"

namespace hornbeam {
namespace {

constexpr size_t kTaskRows = 32768;

// Narrows a range of keys until it holds one value. Each pass counts the candidates' weight in
// equal slices of the range, and keeps the candidates of the slice where the wanted weight is.
class Selector {
 public:
  Selector(std::span<const double> values, std::span<const double> weights,
           const Collective& collective)
      : values_(values), weights_(weights), collective_(collective) {
    // The total stays below 2^53, where a double still counts exactly.
    int exponent = 0;
    std::frexp(total_weight(values.size(), weights, collective), &exponent);
    unit_count_ = std::ldexp(1.0, std::min(52 - exponent, 1023));
  }

  // What a weight of 1 counts as.
  double unit_count() const { return unit_count_; }

  // The least value at which the running count reaches wanted(total count).
  template <class Wanted>
  double select(const Wanted& wanted) {
    if (!start()) return std::numeric_limits<double>::quiet_NaN();
    int64_t remaining = 0;
    while (low_ < high_) {
      const std::vector<int64_t> counts = count_slices();
      if (remaining == 0) {
        double total = 0;
        for (const int64_t count : counts) total += static_cast<double>(count);
        remaining = static_cast<int64_t>(std::max(1.0, std::min(std::ceil(wanted(total)), total)));
      }
      size_t slice = 0;
      while (slice + 1 < counts.size() && counts[slice] < remaining) remaining -= counts[slice++];
      keep_slice(slice);
    }
    return value_of_key(low_);
  }

 private:
  // The candidates among one task's rows.
  struct Part {
    const double* values;
    const double* weights;  // null if all are 1
    size_t size;
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
  };

  bool start() {
    parts_.resize(divide_up(values_.size(), kTaskRows));
    parallel_ranges(values_.size(), kTaskRows, [&](size_t begin, size_t end, size_t /*thread*/) {
      Part& part = parts_[begin / kTaskRows];
      part = {&values_[begin], weights_.empty() ? nullptr : &weights_[begin], end - begin};
      find_range(part);
    });
    return join_ranges();
  }

  static void find_range(Part& part) {
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (size_t i = 0; i < part.size; ++i) {
      if (part.weights != nullptr && part.weights[i] == 0) continue;
      low = std::min(low, sort_key(part.values[i]));
      high = std::max(high, sort_key(part.values[i]));
    }
    part.low = low;
    part.high = high;
  }

  bool join_ranges() {
    double ends[] = {-HUGE_VAL, -HUGE_VAL};
    size_t n_candidates = 0;
    for (const Part& part : parts_) {
      if (part.low > part.high) continue;
      ends[0] = std::max(ends[0], -value_of_key(part.low));
      ends[1] = std::max(ends[1], value_of_key(part.high));
      n_candidates += part.size;
    }
    collective_.max(ends);
    low_ = sort_key(-ends[0]);
    high_ = sort_key(ends[1]);
    const size_t n_slices = collective_.distributed() ? 2048 : n_candidates;
    const int slice_bits = std::clamp(static_cast<int>(std::bit_width(n_slices)), 4, 12);
    shift_ = std::max(0, static_cast<int>(std::bit_width(high_ - low_)) - slice_bits);
    return low_ <= high_;
  }

  std::vector<int64_t> count_slices() const {
    const size_t n_slices = ((high_ - low_) >> shift_) + 1;
    std::vector<int64_t> counts(n_slices * (parts_.size() > 1 ? team_size() : 1));
    parallel_for(parts_.size(), [&](size_t index, size_t thread) {
      const Part part = parts_[index];
      int64_t* own = &counts[parts_.size() > 1 ? thread * n_slices : 0];
      const uint64_t low = low_;
      const int shift = shift_;
      const auto one = static_cast<int64_t>(std::min(unit_count_, 0x1p52));
      for (size_t i = 0; i < part.size; ++i) {
        const uint64_t slice = (sort_key(part.values[i]) - low) >> shift;
        if (slice >= n_slices) continue;  // a row of weight 0
        own[slice] +=
            part.weights == nullptr ? one : static_cast<int64_t>(part.weights[i] * unit_count_);
      }
    });
    for (size_t i = n_slices; i < counts.size(); ++i) counts[i % n_slices] += counts[i];
    counts.resize(n_slices);
    collective_.sum(counts);
    return counts;
  }

  void keep_slice(size_t slice) {
    kept_values_.reserve(values_.size());
    kept_weights_.reserve(weights_.size());
    parallel_for(parts_.size(), [&](size_t index, size_t /*thread*/) {
      const Part part = parts_[index];
      double* values = &kept_values_[index * kTaskRows];
      double* weights = part.weights == nullptr ? nullptr : &kept_weights_[index * kTaskRows];
      const uint64_t first = low_ + (slice << shift_);
      const uint64_t last = std::min(high_ - first, (uint64_t{1} << shift_) - 1);
      size_t size = 0;
      for (size_t i = 0; i < part.size; ++i) {
        const double value = part.values[i];
        values[size] = value;
        if (weights != nullptr) weights[size] = part.weights[i];
        size += sort_key(value) - first <= last ? 1 : 0;
      }
      parts_[index] = {values, weights, size};
      find_range(parts_[index]);
    });
    join_ranges();
  }

  std::span<const double> values_;
  std::span<const double> weights_;
  const Collective& collective_;
  double unit_count_;
  std::vector<Part> parts_;
  Buffer<double> kept_values_;
  Buffer<double> kept_weights_;
  uint64_t low_ = 0;
  uint64_t high_ = 0;
  int shift_ = 0;  // a slice spans 2^shift_ keys
};

}  // namespace

double weighted_quantile(std::span<const double> values, std::span<const double> weights,
                         double level, const Collective& collective) {
  return Selector(values, weights, collective).select([&](double total) { return level * total; });
}

double value_at_position(std::span<const double> values, std::span<const double> whole_weights,
                         double position, const Collective& collective) {
  Selector selector(values, whole_weights, collective);
  const auto value_at = [&](double index) {
    return selector.select([&](double /*total*/) { return (index + 1) * selector.unit_count(); });
  };
  const double index = std::floor(position);
  const double below = value_at(index);
  return index == position ? below : below + (position - index) * (value_at(index + 1) - below);
}

}  // namespace hornbeam
