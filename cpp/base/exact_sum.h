// Sums without rounding error, so that they don't depend on the order of the terms, on how these
// are shared among threads or workers, or on whether a weight of k stands for k copies.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/collective.h"
#include "base/parallel.h"

namespace hornbeam {

// A fixed-point number that spans the whole range of a double. It takes 600 bytes.
class ExactSum {
 public:
  void add(double value);
  void add(const ExactSum& other);

  // Many values, at a fraction of a nanosecond each. Neither array needs slack.
  void add(std::span<const double> values);

  // Adds weights[i] * values[i]; empty weights are all 1. A product with a whole weight below 2^26
  // is exact, any other is rounded, and one with weight 0 is 0 even if the value is not finite.
  void add(std::span<const double> values, std::span<const double> weights);

  // Within one unit in the last place. Infinite or NaN if a term was.
  double value() const;

  // Replaces each sum by its total over the workers, in one exchange.
  static void merge(std::span<ExactSum> sums, const Collective& collective);

 private:
  static constexpr size_t kDigits = 68;  // of 32 bits, from 2^-1074 up
  enum NotFinite : uint8_t { kAboveAll = kDigits, kBelowAll, kNotANumber, kCells };

  void carry();

  std::array<int64_t, kCells> cells_{};  // the digits, then counts of the terms that aren't finite
  uint32_t n_uncarried_ = 0;
};

// The global totals of `n_sums` sums over the rows. Calls add(begin, end, sums, thread) in parallel
// on ranges of at most kSumBlock rows, so a block's terms fit an array on the stack.
constexpr size_t kSumBlock = 1024;
std::vector<double> sum_blocks(size_t n_rows, size_t n_sums, const Collective& collective,
                               Callback<size_t, size_t, ExactSum*, size_t> add);

// The global sum of weights[i] * values[i], on the current team. Empty weights are all 1.
double exact_sum(std::span<const double> values, std::span<const double> weights = {},
                 const Collective& collective = Collective::local());

// The global sum of the weights of `n_rows` rows.
double total_weight(size_t n_rows, std::span<const double> weights,
                    const Collective& collective = Collective::local());

// The weights of rows [begin, end), which stay empty if they are.
inline std::span<const double> weights_between(std::span<const double> weights, size_t begin,
                                               size_t end) {
  return weights.empty() ? weights : weights.subspan(begin, end - begin);
}

}  // namespace hornbeam
