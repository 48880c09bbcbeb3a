#include "grow/quantize_kernels.h"

#include <utility>

#include "simd/math.h"
#include "simd/vector.h"

namespace hornbeam {
namespace {
using namespace HORNBEAM_ISA;

constexpr size_t kCount = kLanes<double>;
// Adding this rounds to a whole number, which lands in the low bits of the sum.
constexpr double kRounder = 0x1.8p52;

Doubles rounded(Doubles values) { return (values + kRounder) - kRounder; }
Longs to_integers(Doubles whole) { return as<Longs>(whole + kRounder) - as<int64_t>(kRounder); }

template <size_t First, size_t... Lane>
Doubles every_other(Floats pairs, std::index_sequence<Lane...> /*lanes*/) {
  return convert<Doubles>(__builtin_shufflevector(pairs, pairs, (2 * Lane + First)...));
}

// Calls visit(row, lanes used, gradients, hessians, copies). Rows without weight have 0 for all.
template <class Visit>
[[gnu::always_inline]] inline void for_each_vector(const PairBlock block, const Visit& visit) {
  const auto take = [&](size_t row, size_t n_lanes, Doubles weights,
                        bool weighted) __attribute__((always_inline)) {
    const Floats pairs = load(reinterpret_cast<const float*>(block.pairs + row));
    Doubles gradients = every_other<0>(pairs, std::make_index_sequence<kCount>{});
    Doubles hessians = every_other<1>(pairs, std::make_index_sequence<kCount>{});
    if (weighted) {
      const bool whole = block.weight_scale == 0;
      const Doubles factor = whole ? broadcast(1.) : weights * block.weight_scale;
      gradients = weights > 0 ? gradients * factor : Doubles{};
      hessians = weights > 0 ? hessians * factor : Doubles{};
      if (!whole) weights = weights > 0 ? broadcast(1.) : Doubles{};
    }
    visit(row, n_lanes, gradients, hessians, weights);
  };
  const size_t end = block.n_rows / kCount * kCount;
  if (block.weights == nullptr) {
    for (size_t row = 0; row < end; row += kCount) take(row, kCount, broadcast(1.), false);
  } else {
    for (size_t row = 0; row < end; row += kCount) {
      take(row, kCount, load(block.weights + row), true);
    }
  }
  if (end == block.n_rows) return;
  Doubles weights{};
  for (size_t lane = 0; end + lane < block.n_rows; ++lane) {
    weights[lane] = block.weights == nullptr ? 1 : block.weights[end + lane];
  }
  take(end, block.n_rows - end, weights, true);
}

double sum_of(Doubles values) {
  double sum = 0;
  for (size_t lane = 0; lane < kCount; ++lane) sum += values[lane];
  return sum;
}

template <bool Saturates>
PairMeasure measure_with(const PairBlock& block) {
  Doubles largest[2] = {};
  Doubles size_sum[2] = {};
  Doubles size_count[2] = {};
  Doubles n_rows{};
  Doubles not_finite{};
  const auto add = [&](size_t which, Doubles values, Doubles copies) {
    const Doubles sizes = abs(values);
    largest[which] = max(sizes, largest[which]);
    if constexpr (Saturates) {
      size_sum[which] += rounded(min(sizes, broadcast(4.)) / PairMeasure::kMeanUnit) * copies;
    } else {
      const auto exponents = (as<Vector<uint64_t>>(sizes) >> 52) | as<uint64_t>(0x1p52);
      size_sum[which] += (as<Doubles>(exponents) - 0x1p52) * copies;
      size_count[which] += sizes > 0 ? copies : Doubles{};
    }
  };
  for_each_vector(block, [&](size_t, size_t, Doubles gradients, Doubles hessians, Doubles copies) {
    add(0, gradients, copies);
    add(1, hessians, copies);
    n_rows += copies;
    not_finite += (gradients + hessians) * 0;
  });
  PairMeasure measure{};
  measure.n_rows = sum_of(n_rows);
  measure.not_finite = sum_of(not_finite) == 0 ? 0 : 1;
  for (size_t which = 0; which < 2; ++which) {
    for (size_t lane = 0; lane < kCount; ++lane) {
      measure.largest[which] = max(largest[which][lane], measure.largest[which]);
    }
    measure.size_sum[which] = sum_of(size_sum[which]);
    measure.size_count[which] = Saturates ? measure.n_rows : sum_of(size_count[which]);
  }
  return measure;
}

PairMeasure measure(const PairBlock& block, bool saturates) {
  return saturates ? measure_with<true>(block) : measure_with<false>(block);
}

void quantize(const PairBlock& block, const uint64_t* bag, const Quantization& given,
              int64_t* words, int64_t* hessian_words, double* totals) {
  const Quantization how = given;
  const Longs lane_bits = broadcast<int64_t>(1) << lane_numbers<int64_t>();
  Doubles gradient_total{};
  Doubles hessian_total{};
  Doubles square_total{};
  const auto put = [](int64_t* target, Longs values, size_t n_lanes) {
    if (n_lanes == kCount) return store(target, values);
    for (size_t lane = 0; lane < n_lanes; ++lane) {
      const int64_t value = values[lane];
      __builtin_memcpy(target + lane, &value, sizeof value);
    }
  };
  for_each_vector(block, [&](size_t row, size_t n_lanes, Doubles gradients, Doubles hessians,
                             Doubles copies) __attribute__((always_inline)) {
    const auto in_bag = static_cast<int64_t>(bag[row / 64] >> (row % 64));
    copies = (lane_bits & in_bag) != 0 ? copies : Doubles{};
    gradients = max(rounded(gradients * how.gradient_factor), broadcast(how.least_gradient));
    hessians = max(rounded(hessians * how.hessian_factor), broadcast(1.));
    square_total += rounded(gradients * gradients * how.square_factor) * copies;
    gradients *= copies;
    hessians *= copies;
    gradient_total += gradients;
    hessian_total += hessians;
    Longs word = to_integers(gradients);
    if (how.shift != 0) word = (word << how.shift) + to_integers(hessians);
    put(words + row, word, n_lanes);
    if (hessian_words != nullptr) put(hessian_words + row, to_integers(hessians), n_lanes);
  });
  totals[0] = sum_of(gradient_total);
  totals[1] = sum_of(hessian_total);
  totals[2] = sum_of(square_total);
}

constexpr QuantizeKernels kTable{measure, quantize};

}  // namespace

template <>
const QuantizeKernels& kernels_for<QuantizeKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
