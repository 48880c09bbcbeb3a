#include "data/tile_kernels.h"

#include <type_traits>

#include "simd/transpose.h"
#include "simd/vector.h"

namespace hornbeam {
namespace {
using namespace HORNBEAM_ISA;

using HalfFloats = Vector<float, kLanes<double>>;
using HalfInts = Vector<int32_t, kLanes<double>>;

template <class Half, size_t... Lane>
auto join(Half low, Half high, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(low, high, Lane...);
}

template <class V, class Real>
V mark_missing(V values, Real missing) {
  return values == missing ? V{} + static_cast<Real>(__builtin_nan("")) : values;
}

HalfFloats narrow(Doubles values, Narrowing narrowing) {
  const auto nearest = convert<HalfFloats>(values);
  if (narrowing == Narrowing::nearest) return nearest;
  const auto too_high = convert<HalfInts>(convert<Doubles>(nearest) > values);
  const auto bits = as<HalfInts>(nearest);
  return as<HalfFloats>(bits - (too_high & ((bits >> 31) | 1)));
}

template <class Real, class Source>
[[gnu::always_inline]] inline Vector<Real> load_values(const Source* at, const TileSource& source) {
  constexpr size_t kCount = kLanes<Real>;
  if constexpr (std::is_same_v<Source, float>) {
    const auto values = mark_missing(load<float, kCount>(at), static_cast<float>(source.missing));
    return convert<Vector<Real>>(values);
  } else if constexpr (std::is_same_v<Real, double>) {
    return mark_missing(convert<Doubles>(load<Source, kCount>(at)), source.missing);
  } else if constexpr (sizeof(Source) <= 2) {
    const auto marker = static_cast<float>(source.missing);
    Ints values;
    if constexpr (std::is_same_v<Source, uint8_t>) {
      values = widen(at);
    } else {
      values = convert<Ints>(load<Source, kCount>(at));
    }
    return mark_missing(convert<Floats>(values), marker == source.missing ? marker : 0.5F);
  } else {
    return join(narrow(load_values<double>(at, source), source.narrowing),
                narrow(load_values<double>(at + kCount / 2, source), source.narrowing),
                std::make_index_sequence<kCount>{});
  }
}

template <class Real>
void read_column(const TileSource& given, Real* out) {
  with_type(given.type, [source = given, out]<class Source>(Source) {
    constexpr size_t kCount = kLanes<Real>;
    size_t row = 0;
    if (source.row_stride == sizeof(Source)) {
      const auto* values = reinterpret_cast<const Source*>(source.data);
      for (; row + kCount <= source.n_rows; row += kCount) {
        store(out + row, load_values<Real>(values + row, source));
      }
    }
    for (; row < source.n_rows; row += kCount) {
      Source gathered[kCount] = {};
      const std::byte* at = source.data + static_cast<ptrdiff_t>(row) * source.row_stride;
      for (size_t lane = 0; lane < min(kCount, source.n_rows - row); ++lane) {
        gathered[lane] = *reinterpret_cast<const Source*>(at);
        at += source.row_stride;
      }
      store(out + row, load_values<Real>(gathered, source));
    }
  });
}

template <class Real>
void transpose_columns(const TileSource& given, Real* const* targets, uintptr_t upcoming) {
  with_type(given.type, [source = given, targets, upcoming]<class Source>(Source) {
    constexpr size_t kCount = kLanes<Real>;
    const std::byte* at = source.data;
    for (size_t row = 0; row < source.n_rows; row += kCount) {
      constexpr size_t kBytes = kCount * sizeof(Source);
#pragma GCC unroll 32
      for (size_t line = 0; line < kCount * kBytes; line += 64) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it may be past the array's end
        __builtin_prefetch(reinterpret_cast<const void*>(upcoming + (row * kBytes) + line), 0, 2);
      }
      Vector<Real> block[kCount];
#pragma GCC unroll 16
      for (auto& values : block) {
        values = load_values<Real>(reinterpret_cast<const Source*>(at), source);
        at += source.row_stride;
      }
      transpose(block);
#pragma GCC unroll 16
      for (size_t column = 0; column < kCount; ++column) {
        if (targets[column] != nullptr) store(targets[column] + row, block[column]);
      }
    }
  });
}

template <class Real>
using Indices = std::conditional_t<sizeof(Real) == 4, Ints, Longs>;

// table[index % Size], by permutes and blends: gathers are slow on many CPUs.
template <size_t Size, class Real>
[[gnu::always_inline]] inline Vector<Real> look_up(const Real* table, Indices<Real> index) {
  if constexpr (Size <= kLanes<Real>) {
    return permute(load(table), index);
  } else {
    const auto low = look_up<Size / 2>(table, index);
    const auto high = look_up<Size / 2>(table + Size / 2, index);
    return (index & static_cast<int>(Size / 2)) != 0 ? high : low;
  }
}

// Several vectors descend together, to hide the latency of each step.
constexpr size_t kTogether = 4;

template <size_t Level, class Real>
[[gnu::always_inline]] inline void descend(const Real* tree, int depth,
                                           const Vector<Real> (&values)[kTogether],
                                           Indices<Real> (&ranks)[kTogether]) {
  constexpr size_t kSize = size_t{1} << Level;
  if (static_cast<int>(Level) >= depth) return;
  if constexpr (kVectorBytes > 16 && kSize <= 8 * kLanes<Real>) {
#pragma GCC unroll 4
    for (size_t i = 0; i < kTogether; ++i) {
      ranks[i] = ranks[i] + ranks[i] - (look_up<kSize>(tree + kSize, ranks[i]) <= values[i]);
    }
    descend<Level + 1>(tree, depth, values, ranks);
  } else {
    for (int level = Level; level < depth; ++level) {
      const Real* table = tree + (size_t{1} << level);
#pragma GCC unroll 4
      for (size_t i = 0; i < kTogether; ++i) {
        Vector<Real> found{};
#pragma GCC unroll 16
        for (size_t lane = 0; lane < kLanes<Real>; ++lane) found[lane] = table[ranks[i][lane]];
        ranks[i] = ranks[i] + ranks[i] - (found <= values[i]);
      }
    }
  }
}

template <class V>
void store_ranks(V ranks, size_t rank_bytes, void* out, size_t at) {
  constexpr size_t kCount = sizeof(V) / sizeof(ranks[0]);
  if (rank_bytes == 4) {
    store(static_cast<uint32_t*>(out) + at, convert<Vector<uint32_t, kCount>>(ranks));
  } else if (rank_bytes == 2) {
    store(static_cast<uint16_t*>(out) + at, convert<Vector<uint16_t, kCount>>(ranks));
  } else if constexpr (std::is_same_v<V, Ints>) {
    store_low_bytes(static_cast<uint8_t*>(out) + at, ranks);
  } else {
    store(static_cast<uint8_t*>(out) + at, convert<Vector<uint8_t, kCount>>(ranks));
  }
}

template <class Real>
void rank(const Real* values, size_t n, const Real* tree, int depth, uint32_t missing_rank,
          size_t rank_bytes, void* out) {
  constexpr size_t kCount = kLanes<Real>;
  const Indices<Real> missing = Indices<Real>{} + static_cast<int32_t>(missing_rank);
  for (size_t first = 0; first < n; first += kTogether * kCount) {
    Vector<Real> loaded[kTogether];
    Indices<Real> ranks[kTogether] = {};
#pragma GCC unroll 4
    for (size_t i = 0; i < kTogether; ++i) {
      loaded[i] = load(values + (first + i * kCount < n ? first + i * kCount : first));
    }
    descend<0>(tree, depth, loaded, ranks);
#pragma GCC unroll 4
    for (size_t i = 0; i < kTogether; ++i) {
      if (first + i * kCount >= n) break;
      // NOLINTNEXTLINE(misc-redundant-expression): false for NaN
      store_ranks(loaded[i] == loaded[i] ? ranks[i] : missing, rank_bytes, out, first + i * kCount);
    }
  }
}

template <class Real>
constexpr TileKernels<Real> kTable{kLanes<Real>, read_column<Real>, transpose_columns<Real>,
                                   rank<Real>};

}  // namespace

template <>
const TileKernels<float>& kernels_for<TileKernels<float>, Isa::HORNBEAM_ISA>() {
  return kTable<float>;
}

template <>
const TileKernels<double>& kernels_for<TileKernels<double>, Isa::HORNBEAM_ISA>() {
  return kTable<double>;
}

}  // namespace hornbeam
