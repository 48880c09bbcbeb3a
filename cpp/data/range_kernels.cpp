#include "data/range_kernels.h"

#include "simd/vector.h"

namespace hornbeam {
namespace {
using namespace HORNBEAM_ISA;

size_t widen_range(const double* values, size_t n_values, double& low, double& high) {
  constexpr size_t kCount = kLanes<double>;
  Doubles lows = broadcast(low);
  Doubles highs = broadcast(high);
  Longs counts{};
  const auto take = [&](Doubles loaded) {
    const auto ordinary = max(loaded, -loaded) > 0;
    lows = min(ordinary ? loaded : lows, lows);
    highs = max(ordinary ? loaded : highs, highs);
    counts -= ordinary;
  };
  size_t index = 0;
  for (; index + kCount <= n_values; index += kCount) take(load(values + index));
  double rest[kCount] = {};
  for (size_t lane = 0; index + lane < n_values; ++lane) rest[lane] = values[index + lane];
  take(load(rest));
  size_t count = 0;
  for (size_t lane = 0; lane < kCount; ++lane) {
    low = min(low, lows[lane]);
    high = max(high, highs[lane]);
    count += static_cast<size_t>(counts[lane]);
  }
  return count;
}

constexpr RangeKernels kTable{widen_range};

}  // namespace

template <>
const RangeKernels& kernels_for<RangeKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
