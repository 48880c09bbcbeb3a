#include "boost/row_sampling.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "base/buffer.h"
#include "base/parallel.h"
#include "boost/draw_kernels.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

constexpr size_t kDrawRows = 8192;

// The kernel draws whole words for consecutive 32-bit numbers, so higher bits go into its key.
void draw(const RowSampling& sampling, size_t begin, size_t end, const float* chances,
          uint64_t* bag) {
  for (size_t row = begin, last = 0; row < end; row = last) {
    const uint64_t number = sampling.row_numbers[row];
    const size_t before_carry = (number | UINT32_MAX) - number + 1;
    last = std::min({end, sampling.row_numbers.end_of_run(row), row + before_carry});
    const size_t n_done = row % 64;
    const uint64_t done = (uint64_t{1} << n_done) - 1;
    uint64_t* words = bag + row / 64;
    const uint64_t earlier = n_done == 0 ? 0 : words[0] & done;
    kernels<DrawKernels>().draw(sampling.random.bits(number >> 32), number - n_done,
                                n_done + last - row, static_cast<float>(sampling.rate),
                                chances ? chances + (row - n_done - begin) : nullptr, words);
    words[0] = (words[0] & ~done) | earlier;
  }
}

// The u at which the sum of min(1, size / u) is `rate` of the rows. Sizes are counted in narrow
// classes, by their leading bits, and so the result doesn't depend on their order.
float saturation_size(std::span<const float> sizes, double rate, const Collective& collective) {
  constexpr int kDroppedBits = 19;
  constexpr size_t kClasses = size_t{1} << (31 - kDroppedBits);
  std::vector<int64_t> counts(team_size() * kClasses);
  parallel_ranges(sizes.size(), kDrawRows, [&](size_t begin, size_t end, size_t thread) {
    for (const float size : sizes.subspan(begin, end - begin)) {
      ++counts[thread * kClasses + (std::bit_cast<uint32_t>(size) >> kDroppedBits) % kClasses];
    }
  });
  for (size_t at = kClasses; at < counts.size(); ++at) counts[at % kClasses] += counts[at];
  counts.resize(kClasses);
  collective.sum(counts);

  double n_above = 0;
  for (const int64_t count : counts) n_above += static_cast<double>(count);
  const double wanted = rate * n_above;
  double sum_below = 0;
  for (uint32_t index = 0; index < kClasses; ++index) {
    if (counts[index] == 0) continue;
    const double size =
        index == 0 ? 0 : std::bit_cast<float>((2 * index + 1) << (kDroppedBits - 1));
    if (n_above < wanted && sum_below <= size * (wanted - n_above)) break;
    sum_below += size * static_cast<double>(counts[index]);
    n_above -= static_cast<double>(counts[index]);
  }
  return static_cast<float>(sum_below / (wanted - n_above));
}

}  // namespace

void sample_uniformly(const RowSampling& sampling, size_t n_rows, uint64_t* bag) {
  parallel_ranges(n_rows, 8 * kDrawRows, [&](size_t begin, size_t end, size_t /*thread*/) {
    draw(sampling, begin, end, nullptr, bag);
  });
}

void sample_by_gradient(const RowSampling& sampling, TrainingRows& rows,
                        const Collective& collective, uint64_t* bag) {
  const size_t n_rows = rows.pairs.size() / rows.n_outputs;
  const double hessian_ratio = rows.traits.hessian_unit / rows.traits.gradient_unit;
  const double hessian_weight = std::min(1e30, 0.1 * hessian_ratio * hessian_ratio);
  Buffer<float> chances(n_rows);
  parallel_ranges(n_rows, kDrawRows, [&](size_t begin, size_t end, size_t /*thread*/) {
    for (size_t row = begin; row < end; ++row) {
      double square = 0;
      for (size_t output = 0; output < rows.n_outputs; ++output) {
        const auto [gradient, hessian] = rows.pairs[output * n_rows + row];
        square += double{gradient} * gradient + hessian_weight * hessian * hessian;
      }
      chances[row] =
          static_cast<float>(std::sqrt(square) * rows.weights[row] / rows.weights.largest);
    }
  });
  const float saturation = saturation_size({chances.data(), n_rows}, sampling.rate, collective);
  parallel_ranges(n_rows, kDrawRows, [&](size_t begin, size_t end, size_t /*thread*/) {
    for (size_t row = begin; row < end; ++row) {
      chances[row] = chances[row] < saturation ? chances[row] / saturation : 1;
    }
    draw(sampling, begin, end, &chances[begin], bag);
    for (size_t output = 0; output < rows.n_outputs; ++output) {
      for (size_t row = begin; row < end; ++row) {
        const auto kept = static_cast<float>((bag[row / 64] >> (row % 64)) & 1);
        const float factor = kept / std::max(chances[row], 0x1p-24F);
        rows.pairs[output * n_rows + row].gradient *= factor;
        rows.pairs[output * n_rows + row].hessian *= factor;
      }
    }
  });
  rows.traits.unit_hessian = false;
}

}  // namespace hornbeam
