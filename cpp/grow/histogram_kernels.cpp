#include "grow/histogram_kernels.h"

#include <utility>

#include "simd/vector.h"

namespace hornbeam {
namespace {
using namespace HORNBEAM_ISA;

constexpr size_t kCount = kLanes<double>;
using Unsigned = Vector<uint64_t>;

template <size_t Step = 1, size_t... Lane>
[[gnu::always_inline]] inline Longs running_sums(Longs values, std::index_sequence<Lane...> lanes) {
  if constexpr (Step >= kCount) {
    return values;
  } else {
    values += __builtin_shufflevector(Longs{}, values, (Lane + kCount - Step)...);
    return running_sums<2 * Step>(values, lanes);
  }
}

template <size_t... Lane>
Longs last_lane(Longs values, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(values, values, (Lane * 0 + kCount - 1)...);
}

// bits - offset, for bits below 2^52. Only AVX-512 converts 64-bit integers itself.
Doubles to_doubles(Unsigned bits, double offset) {
  return as<Doubles>(bits | as<uint64_t>(0x1p52)) - (0x1p52 + offset);
}

template <bool Packed, bool Add>
void drain_as(int64_t* bins, size_t n_cells, double* high, double* low, int shift) {
  constexpr auto kAllLanes = std::make_index_sequence<kCount>{};
  // A bias makes the signed part positive.
  const uint64_t bias = uint64_t{1} << (Packed ? 63 : 51);
  const auto offset = static_cast<double>(static_cast<int64_t>(bias >> shift));
  const uint64_t low_bits = (uint64_t{1} << shift) - 1;
  Unsigned before = broadcast(bias);
  size_t cell = 0;
  for (; cell + kCount <= n_cells; cell += kCount) {
    const Longs own = running_sums(load(bins + cell), kAllLanes);
    store(bins + cell, Longs{});
    const Unsigned sums = before + as<Unsigned>(own);
    before += as<Unsigned>(last_lane(own, kAllLanes));
    const Doubles highs = to_doubles(Packed ? sums >> shift : sums, offset);
    store(high + cell, Add ? load(high + cell) + highs : highs);
    if constexpr (Packed) {
      const Doubles lows = to_doubles(sums & low_bits, 0);
      store(low + cell, Add ? load(low + cell) + lows : lows);
    }
  }
  for (auto sum = static_cast<int64_t>(before[0] - bias); cell < n_cells; ++cell) {
    sum += bins[cell];
    bins[cell] = 0;
    high[cell] = (Add ? high[cell] : 0) + static_cast<double>(sum >> shift);
    if constexpr (Packed) {
      low[cell] = (Add ? low[cell] : 0) + static_cast<double>(sum & static_cast<int64_t>(low_bits));
    }
  }
}

void drain(int64_t* bins, size_t n_cells, const DrainTarget& target, size_t first_cell) {
  double* high = target.sums + first_cell;
  if (target.shift == 0) {
    return (target.add ? drain_as<false, true> : drain_as<false, false>)(bins, n_cells, high, high,
                                                                         0);
  }
  (target.add ? drain_as<true, true> : drain_as<true, false>)(bins, n_cells, high,
                                                              high + target.stride, target.shift);
}

void add(double* target, const double* source, size_t size, double sign) {
  size_t cell = 0;
  for (; cell + kCount <= size; cell += kCount) {
    store(target + cell, load(target + cell) + sign * load(source + cell));
  }
  for (; cell < size; ++cell) target[cell] += sign * source[cell];
}

constexpr HistogramKernels kTable{drain, add};

}  // namespace

template <>
const HistogramKernels& kernels_for<HistogramKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
