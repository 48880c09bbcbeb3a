#include "base/exact_sum.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace hornbeam {

void ExactSum::add(double value) {
  if (!std::isfinite(value)) {
    ++cells_[std::isnan(value) ? kNotANumber : value > 0 ? kAboveAll : kBelowAll];
    return;
  }
  constexpr uint64_t kLeadingBit = uint64_t{1} << 52;
  const auto bits = std::bit_cast<uint64_t>(value);
  const uint64_t exponent = (bits >> 52) & 0x7ff;
  const uint64_t mantissa = (bits & (kLeadingBit - 1)) | (exponent > 0 ? kLeadingBit : 0);
  const uint64_t position = exponent > 0 ? exponent - 1 : 0;
  const uint64_t upper = mantissa >> (32 - position % 32);
  const int64_t sign = value < 0 ? -1 : 1;
  int64_t* digits = &cells_[position / 32];
  digits[0] += sign * static_cast<uint32_t>(mantissa << (position % 32));
  digits[1] += sign * static_cast<uint32_t>(upper);
  digits[2] += sign * static_cast<uint32_t>(upper >> 32);
  if (++n_uncarried_ == 1 << 29) carry();
}

void ExactSum::add(const ExactSum& other) {
  for (size_t cell = 0; cell < kCells; ++cell) cells_[cell] += other.cells_[cell];
  carry();
}

void ExactSum::add(std::span<const double> values) { add(values, {}); }

// Leaves every digit in [0, 2^32) but the last, which has the sign.
void ExactSum::carry() {
  for (size_t digit = 0; digit + 1 < kDigits; ++digit) {
    cells_[digit + 1] += cells_[digit] >> 32;
    cells_[digit] &= 0xffffffff;
  }
  n_uncarried_ = 0;
}

double ExactSum::value() const {
  using Limits = std::numeric_limits<double>;
  const bool above = cells_[kAboveAll] > 0;
  const bool below = cells_[kBelowAll] > 0;
  if (cells_[kNotANumber] > 0 || (above && below)) return Limits::quiet_NaN();
  if (above || below) return above ? Limits::infinity() : -Limits::infinity();

  ExactSum magnitude = *this;
  magnitude.carry();
  auto& digits = magnitude.cells_;
  const bool negative = digits[kDigits - 1] < 0;
  if (negative) {
    for (int64_t& digit : digits) digit = -digit;
    magnitude.carry();
  }
  size_t top = kDigits - 1;
  while (top > 2 && digits[top] == 0) --top;
  // The leading 64 bits. They don't change when every term is scaled by a power of two.
  const auto leading = static_cast<uint64_t>(digits[top]) << 32 | digits[top - 1];
  const int shift = std::min(std::countl_zero(leading), 32);
  const uint64_t head = leading << shift | static_cast<uint64_t>(digits[top - 2]) >> (32 - shift);
  const int exponent = 32 * static_cast<int>(top - 1) - shift - 1074;
  return (negative ? -1 : 1) * std::ldexp(static_cast<double>(head), exponent);
}

void ExactSum::merge(std::span<ExactSum> sums, const Collective& collective) {
  if (!collective.distributed()) return;
  std::vector<int64_t> cells;
  for (ExactSum& sum : sums) {
    sum.carry();
    cells.insert(cells.end(), sum.cells_.begin(), sum.cells_.end());
  }
  collective.sum(cells);
  for (size_t index = 0; index < sums.size(); ++index) {
    std::copy_n(&cells[index * kCells], kCells, sums[index].cells_.begin());
    sums[index].carry();
  }
}

std::vector<double> sum_blocks(size_t n_rows, size_t n_sums, const Collective& collective,
                               Callback<size_t, size_t, ExactSum*, size_t> add) {
  constexpr size_t kTaskRows = 4 * kSumBlock;
  std::vector<ExactSum> sums(n_sums * team_size());
  parallel_ranges(n_rows, kTaskRows, [&](size_t begin, size_t end, size_t thread) {
    for (size_t first = begin; first < end; first += kSumBlock) {
      add(first, std::min(end, first + kSumBlock), &sums[thread * n_sums], thread);
    }
  });
  for (size_t index = n_sums; index < sums.size(); ++index) sums[index % n_sums].add(sums[index]);
  ExactSum::merge({sums.data(), n_sums}, collective);
  std::vector<double> totals(n_sums);
  for (size_t index = 0; index < n_sums; ++index) totals[index] = sums[index].value();
  return totals;
}

double exact_sum(std::span<const double> values, std::span<const double> weights,
                 const Collective& collective) {
  return sum_blocks(values.size(), 1, collective,
                    [&](size_t begin, size_t end, ExactSum* sum, size_t /*thread*/) {
                      sum->add(values.subspan(begin, end - begin),
                               weights_between(weights, begin, end));
                    })[0];
}

double total_weight(size_t n_rows, std::span<const double> weights, const Collective& collective) {
  // Every worker makes the same exchange, though one with no rows can't tell if there are weights.
  const double count[] = {static_cast<double>(n_rows)};
  return exact_sum(weights.empty() ? std::span<const double>(count) : weights, {}, collective);
}

}  // namespace hornbeam
