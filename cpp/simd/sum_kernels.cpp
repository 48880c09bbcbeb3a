// Adding and then subtracting a large constant rounds a term to a coarse grid. The rounded terms
// add up without error, and what is left of each is exact too (Rump, Ogita and Oishi, 2008).
#include "simd/sum_kernels.h"

#include "simd/math.h"
#include "simd/partial.h"
#include "simd/vector.h"

namespace hornbeam {
namespace HORNBEAM_ISA {
namespace {

constexpr size_t kStep = kLanes<double>;
constexpr size_t kChains = SumKernels::kPadding / 8;

double largest_lane(Doubles lanes) {
  double largest = 0;
  for (size_t lane = 0; lane < kStep; ++lane) largest = max<double>(largest, lanes[lane]);
  return largest;
}

size_t prepare(const double* values, const double* weights, size_t n, double* terms,
               double* largest) {
  size_t count = 0;
  Doubles top{};
  Doubles poison{};  // becomes NaN if a term isn't finite
  const auto emit = [&](Doubles term) {
    store(terms + count, term);
    count += kStep;
    top = max(top, abs(term));
    poison += term - term;  // NOLINT(misc-redundant-expression)
  };
  for (size_t i = 0; i < n; i += kStep) {
    Doubles value = load_first(values + i, n - i);
    if (weights == nullptr) {
      emit(value);
      continue;
    }
    // Each half of a value has at most 27 bits, so its product with a whole weight is exact.
    const Doubles weight = load_first(weights + i, n - i);
    value = weight == 0 ? Doubles{} : value;
    const auto high = as<Doubles>(as<Longs>(value) & -(int64_t{1} << 27));
    emit(weight * high);
    emit(abs(value) < kInfinity ? weight * (value - high) : Doubles{});
  }
  while (count % SumKernels::kPadding != 0) emit(Doubles{});
  *largest = bits_of(as<Longs>(poison != 0)) != 0 ? kInfinity : largest_lane(top);
  return count;
}

double peel(double* terms, size_t n, double* largest) {
  // 1.5 * 2^12 times the power of two below `largest`: kMaxTerms terms can't outgrow its grid.
  const uint64_t exponent = (as<uint64_t>(*largest) >> 52) + 12;
  const auto rounder = as<double>(exponent << 52 | uint64_t{1} << 51);
  Doubles sums[kChains] = {};
  Doubles tops[kChains] = {};
  for (size_t i = 0; i < n; i += kChains * kStep) {
    for (size_t chain = 0; chain < kChains; ++chain) {
      const Doubles term = load(terms + i + chain * kStep);
      const Doubles rounded = (term + rounder) - rounder;
      store(terms + i + chain * kStep, term - rounded);
      sums[chain] += rounded;
      tops[chain] = max(tops[chain], abs(term - rounded));
    }
  }
  for (size_t chain = 1; chain < kChains; ++chain) {
    sums[0] += sums[chain];
    tops[0] = max(tops[0], tops[chain]);
  }
  *largest = largest_lane(tops[0]);
  double sum = 0;
  for (size_t lane = 0; lane < kStep; ++lane) sum += sums[0][lane];
  return sum;
}

constexpr SumKernels kTable{prepare, peel};

}  // namespace
}  // namespace HORNBEAM_ISA

template <>
const SumKernels& kernels_for<SumKernels, Isa::HORNBEAM_ISA>() {
  return HORNBEAM_ISA::kTable;
}

}  // namespace hornbeam
