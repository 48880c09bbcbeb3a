#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace hornbeam {

// Counts, for each value, the thresholds that are <= it. So x < thresholds[i] iff rank <= i.
// Binning and prediction both turn values into small integers this way.
class Ranker {
 public:
  Ranker() = default;
  explicit Ranker(std::span<const double> ascending_thresholds);

  // Whether every threshold is a float. If so, doubles rounded down to float rank the same, and
  // twice as fast. Values that were floats all along always rank exactly.
  bool exact_in_float() const { return exact_in_float_; }

  // NaN gets `missing_rank`. Real is float or double, and Rank is uint8_t, uint16_t or uint32_t.
  // Both arrays need room for n rounded up to 16.
  template <class Real, class Rank>
  void rank(const Real* values, size_t n, uint32_t missing_rank, Rank* ranks) const;

 private:
  // Search trees: level d is at [2^d, 2^(d+1)), padded with NaN.
  std::vector<float> float_tree_;
  std::vector<double> double_tree_;
  int depth_ = 0;
  bool exact_in_float_ = true;
};

// The rank of a single value, without a branch that depends on it.
template <class Real>
uint32_t count_at_most(std::span<const Real> ascending, Real value) {
  if (ascending.empty()) return 0;
  size_t first = 0;
  for (size_t n = ascending.size(); n > 1; n -= n / 2) {
    first += ascending[first + (n / 2)] <= value ? n / 2 : 0;
  }
  return static_cast<uint32_t>(first + (ascending[first] <= value));
}

// The least float that is >= value.
float round_up_to_float(double value);

}  // namespace hornbeam
