#include "grow/statistics.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/parallel.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

constexpr size_t kQuantizedRows = 8192;
constexpr int kSumBits = 51;

// The least e with value < 2^e.
int exponent_above(double value) { return value > 0 ? std::ilogb(value) + 1 : 0; }

// The bits wanted of a typical value. Without lambda, one row alone can decide a leaf's value.
int precision_for(const GrowOptions& options, const PairTraits& traits) {
  if (options.reg_lambda == 0) return 18;
  return traits.saturates ? 7 : 10;
}

}  // namespace

// Index 0 is for gradients, and 1 for hessians.
struct Statistics::Range {
  int top[2];     // every value is below 2^top
  int spread[2];  // and a typical one this many bits lower
  double n_rows;
};

struct Statistics::Format {
  int bits[2];     // of one row's values
  int flush_bits;  // packed sums hold fewer than 2^flush_bits rows
  int shift;       // 0 if not packed
};

void sum_among_workers(const Collective& collective, std::span<const std::span<double>> arrays) {
  if (!collective.distributed()) return;
  thread_local std::vector<int64_t> integers;  // fresh pages would cost more than the exchange
  integers.clear();
  for (const auto array : arrays) integers.insert(integers.end(), array.begin(), array.end());
  collective.sum(integers);
  const int64_t* next = integers.data();
  for (const auto array : arrays) {
    for (double& value : array) value = static_cast<double>(*next++);
  }
}

PairBlock Statistics::block(const TrainingRows& rows, size_t output, size_t index) const {
  const size_t first = index * kQuantizedRows;
  return {.pairs = &rows.pairs[output * n_rows_ + first],
          .n_rows = std::min(kQuantizedRows, n_rows_ - first),
          .weights = rows.weights.uniform() ? nullptr : &rows.weights.values[first],
          .weight_scale = weight_scale_};
}

Statistics::Range Statistics::measure(const TrainingRows& rows,
                                      const Collective& collective) const {
  const size_t n_blocks = divide_up(n_rows_, kQuantizedRows);
  std::vector<PairMeasure> measures(rows.n_outputs * n_blocks);
  parallel_for(measures.size(), [&](size_t task, size_t /*thread*/) {
    measures[task] = kernels<QuantizeKernels>().measure(
        block(rows, task / n_blocks, task % n_blocks), rows.traits.saturates);
  });
  // For each output: the sums and counts of sizes, and the rows.
  constexpr size_t kSums = 5;
  std::vector<double> sums(rows.n_outputs * kSums);
  double largest[3] = {};
  for (size_t task = 0; task < measures.size(); ++task) {
    const PairMeasure& part = measures[task];
    double* own = &sums[task / n_blocks * kSums];
    for (size_t which = 0; which < 2; ++which) {
      largest[which] = std::max(largest[which], part.largest[which]);
      own[which] += part.size_sum[which];
      own[2 + which] += part.size_count[which];
    }
    own[4] += part.n_rows;
    largest[2] = std::max(largest[2], part.not_finite);
  }
  collective.max(largest);
  sum_among_workers(collective, std::array{std::span(sums)});
  require(largest[2] == 0,
          "Training has diverged: a gradient or hessian is no longer finite. Try a lower "
          "learning_rate, or set max_delta_step.");

  Range range{.top = {}, .spread = {}, .n_rows = sums[4]};
  for (size_t which = 0; which < 2; ++which) {
    range.top[which] = exponent_above(largest[which]);
    for (size_t output = 0; output < rows.n_outputs; ++output) {
      const double count = sums[output * kSums + 2 + which];
      if (count == 0 || largest[which] == 0) continue;
      const double mean = sums[output * kSums + which] / count;
      const int typical =
          rows.traits.saturates
              ? exponent_above(std::max(mean * PairMeasure::kMeanUnit, largest[which] / count))
              : static_cast<int>(mean) - 1022;
      range.spread[which] = std::max(range.spread[which], range.top[which] - typical);
    }
  }
  return range;
}

// A packed word has a sign bit, and twice flush_bits to spare for summing. The fewer rows between
// flushes, the more bits are left for the values. If too few are, each value takes a word.
Statistics::Format Statistics::choose_format(const Range& range, bool unit_hessian, int precision) {
  constexpr int kMostFlushBits = 14;
  constexpr int kFewestFlushBits = 11;
  constexpr int kLeastShift = 64 - kSumBits;
  const int row_bits = std::max(1, exponent_above(range.n_rows));
  const int most = kSumBits - row_bits;
  const int wanted[] = {std::min(most, range.spread[0] + precision),
                        unit_hessian ? 0 : std::min(most, range.spread[1] + precision)};
  for (int flush = std::min(row_bits, kMostFlushBits);
       flush >= std::min(row_bits, kFewestFlushBits); --flush) {
    const int spare = 63 - 2 * flush - wanted[0] - wanted[1];
    const int hessian_bits = unit_hessian ? 0 : std::min(most, wanted[1] + spare / 2);
    const int shift = std::max(kLeastShift, hessian_bits + flush);
    const int gradient_bits = std::min(most, 63 - shift - flush);
    if (spare >= 0 && gradient_bits >= wanted[0] && shift <= kSumBits) {
      return {.bits = {gradient_bits, hessian_bits}, .flush_bits = flush, .shift = shift};
    }
  }
  return {.bits = {most, unit_hessian ? 0 : most}, .flush_bits = row_bits, .shift = 0};
}

void Statistics::prepare(const TrainingRows& rows, const GrowOptions& options, const uint64_t* bag,
                         size_t n_in_bag, const Collective& collective) {
  const bool by_class = options.criterion != Criterion::newton;
  n_rows_ = rows.pairs.size() / rows.n_outputs;
  n_rows_in_bag = n_in_bag;
  root_histogram = nullptr;
  classes = by_class ? rows.classes : std::span<const int32_t>();
  n_lanes = by_class ? rows.n_classes : rows.n_outputs;

  const double fraction_scale = std::ldexp(1., -std::max(-1000, std::ilogb(rows.weights.largest)));
  weight_scale_ = rows.weights.whole ? 0 : fraction_scale;
  Range range = measure(rows, collective);
  // So many copies would leave too few bits for each.
  if (weight_scale_ == 0 && rows.weights.largest > 64 && range.n_rows > 0x1p24) {
    weight_scale_ = fraction_scale;
    range = measure(rows, collective);
  }
  const bool whole = weight_scale_ == 0;
  const bool unit_hessian = whole && rows.traits.unit_hessian;
  Format format =
      choose_format(range, unit_hessian, by_class ? kSumBits : precision_for(options, rows.traits));
  if (by_class) format.shift = 0;

  copies = whole ? rows.weights.values : std::span<const double>();
  flush_after = (size_t{1} << format.flush_bits) - 1;
  if (range.n_rows <= static_cast<double>(flush_after)) flush_after = 0;
  // Heavy rows would need flushing too often. Two words hold the same integers.
  constexpr double kFewestRowsPerFlush = 256;
  const auto room = static_cast<double>(flush_after);
  if (room > 0 && !copies.empty() &&
      (rows.weights.largest > room ||
       range.n_rows * kFewestRowsPerFlush > room * static_cast<double>(n_rows_))) {
    format.shift = 0;
  }
  if (format.shift == 0) flush_after = 0;

  const Quantization how{
      .gradient_factor = std::ldexp(1., format.bits[0] - range.top[0]),
      .hessian_factor = unit_hessian ? 1 : std::ldexp(1., format.bits[1] - range.top[1]),
      .least_gradient = by_class ? 1 : -std::numeric_limits<double>::infinity(),
      .square_factor = std::ldexp(1., kSumBits - exponent_above(range.n_rows) - 2 * format.bits[0]),
      .shift = format.shift};
  const double weight_unit = whole ? 1 : 1 / weight_scale_;
  gradient_quantum = rows.traits.gradient_unit * weight_unit / how.gradient_factor;
  hessian_quantum =
      by_class ? gradient_quantum : rows.traits.hessian_unit * weight_unit / how.hessian_factor;

  hessians_are_counts = unit_hessian;
  counts_rows = options.min_leaf_rows > 1 && (by_class || !unit_hessian || !copies.empty());
  n_channels = (by_class ? n_lanes : 2 * n_lanes) + (counts_rows ? 1 : 0);
  std::vector<double> squares = quantize(rows, bag, how);
  if (counts_rows) {
    if (ones_.size() != n_rows_) ones_ = Buffer<int64_t>(n_rows_, 1);
    words.push_back({ones_.data(), n_channels - 1, 0});
    totals[n_channels - 1] = static_cast<double>(n_in_bag);
  }
  double sampled[] = {static_cast<double>(n_in_bag), static_cast<double>(n_rows_)};
  sum_among_workers(collective, std::array{std::span(totals.data(), n_channels),
                                           std::span<double>(sampled), std::span(squares)});
  noise = 0;
  for (size_t output = 0; output < rows.n_outputs && !by_class; ++output) {
    noise += squares[output] / how.square_factor / std::max(1., totals[2 * output + 1]);
  }
  // A worker with no rows has a bag too, though it is empty.
  const double share = rows.bag.data() == nullptr ? 1 : sampled[0] / sampled[1];
  mean_row_weight = weight_of(totals.data()) / std::max(1., range.n_rows * share);
}

// Returns the sum of each output's squared gradients.
std::vector<double> Statistics::quantize(const TrainingRows& rows, const uint64_t* bag,
                                         const Quantization& how) {
  const bool two_words = how.shift == 0 && classes.empty();
  auto* first_words = reinterpret_cast<int64_t*>(rows.pairs.data());
  int64_t* second_words = two_words ? hessians_.reserve(rows.pairs.size()) : nullptr;
  words.clear();
  for (size_t output = 0; output < rows.n_outputs; ++output) {
    words.push_back({first_words + output * n_rows_, 2 * output, how.shift});
    if (two_words) words.push_back({second_words + output * n_rows_, 2 * output + 1, 0});
  }

  const size_t n_blocks = divide_up(n_rows_, kQuantizedRows);
  const size_t stride = round_up(n_channels + rows.n_outputs, 8);
  std::vector<double> partial(team_size() * stride);
  parallel_for(rows.n_outputs * n_blocks, [&](size_t task, size_t thread) {
    const size_t output = task / n_blocks;
    const size_t first = task % n_blocks * kQuantizedRows;
    const size_t place = output * n_rows_ + first;
    const PairBlock pairs = block(rows, output, task % n_blocks);
    double sums[3];
    kernels<QuantizeKernels>().quantize(pairs, bag + first / 64, how, first_words + place,
                                        two_words ? second_words + place : nullptr, sums);
    double* own = &partial[thread * stride];
    if (classes.empty()) {
      own[2 * output] += sums[0];
      own[2 * output + 1] += sums[1];
      own[n_channels + output] += sums[2];
      return;
    }
    // Neighbouring rows use different counters, and so don't wait for each other.
    std::vector<int64_t> by_class(4 * n_lanes);
    for (size_t row = first; row < first + pairs.n_rows; ++row) {
      by_class[4 * static_cast<size_t>(classes[row]) + row % 4] += first_words[row];
    }
    for (size_t at = 0; at < by_class.size(); ++at)
      own[at / 4] += static_cast<double>(by_class[at]);
  });
  for (size_t at = stride; at < partial.size(); ++at) partial[at % stride] += partial[at];
  totals = Sums(n_channels);
  std::copy_n(partial.data(), n_channels, totals.data());
  return {&partial[n_channels], &partial[n_channels] + rows.n_outputs};
}

void Statistics::unpack(std::span<const uint32_t> rows, double* values) const {
  const size_t stride = n_values();
  for (const Words& word : std::span(words).first(words.size() - (counts_rows ? 1 : 0))) {
    double* next = values + word.channel;
    const int64_t low_bits = (int64_t{1} << word.shift) - 1;
    for (const uint32_t row : rows) {
      next[0] = static_cast<double>(word.values[row] >> word.shift);
      if (word.shift != 0) next[1] = static_cast<double>(word.values[row] & low_bits);
      next += stride;
    }
  }
}

}  // namespace hornbeam
