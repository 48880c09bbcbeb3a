#include "infer/crown_kernels.h"

#include <type_traits>
#include <utility>

#include "simd/vector.h"

namespace hornbeam {
namespace {
using namespace HORNBEAM_ISA;

using SignedBytes = Vector<int8_t>;

constexpr size_t kTogether = 2;
constexpr size_t kTableBytes = kLookupBytes > 0 ? kLookupBytes : 16;

// Lanes whose top bit is set take `high`.
Bytes select(Bytes chooser, Bytes low, Bytes high) {
  return as<SignedBytes>(chooser) < 0 ? high : low;
}

// Moves the bit worth `Worth` to the top of each lane, and leaves anything below it.
template <size_t Worth>
Bytes bit_to_top(Bytes lanes) {
  return as<Bytes>(as<Vector<uint16_t>>(lanes) << (7 - __builtin_ctzll(Worth)));
}

// table[index]. A lane whose index is not below Size gets any value.
template <size_t Size>
[[gnu::always_inline]] inline Bytes look_up(const uint8_t* table, Bytes index) {
  if constexpr (Size <= kTableBytes) {
    return lookup<Size>(table, index);
  } else if constexpr (Size == 256) {
    const Bytes low = kTableBytes == 128 ? index : index & 127;
    return select(index, look_up<128>(table, low), look_up<128>(table + 128, low));
  } else {
    return select(bit_to_top<Size / 2>(index), look_up<Size / 2>(table, index),
                  look_up<Size / 2>(table + (Size / 2), index));
  }
}

// Calls visit with the least power of two from Least on that is at least `size`, as a constant.
template <size_t Least, size_t Most, class Visit>
[[gnu::always_inline]] inline void with_size(size_t size, const Visit& visit) {
  if constexpr (Least < Most) {
    if (size > Least) return with_size<2 * Least, Most>(size, visit);
  }
  visit(std::integral_constant<size_t, Least>{});
}

using Kind = CrownLevel::Kind;

void descend_full_root(const CrownLevel& level, const CrownBlock& block) {
  const uint8_t* column = block.bytes + (level.columns[0] * block.stride);
  const Bytes shift = broadcast(level.tables[0]);
  const Bytes mask = broadcast(level.tables[kNarrowestTable]);
  const Bytes threshold = broadcast(level.tables[2 * kNarrowestTable]);
  uint8_t* states = block.states;
  for (size_t row = 0, n_rows = block.n_rows; row < n_rows; row += kVectorBytes) {
    store(states + row, ((load(column + row) + shift) & mask) > threshold ? Bytes{} + 1 : Bytes{});
  }
}

// Loading every column that the level uses, and blending, is quicker than a gather. `mark` is a
// page's number, or for a partial level what to flip the states by.
template <size_t Size, Kind kKind>
void descend_level(const CrownLevel& level, const CrownBlock& block, uint8_t mark) {
  const uint8_t* columns[kSplitsPerPage];
  const size_t n_columns = level.n_groups * kColumnsPerGroup;
  for (size_t i = 0; i < n_columns; ++i) columns[i] = block.bytes + level.columns[i] * block.stride;
  const uint8_t* tables = level.tables;
  const bool has_masks = level.has_masks;
  const Bytes n_splits = broadcast(level.n_splits);
  uint8_t* states = block.states;
  uint8_t* pages = block.pages;

  for (size_t row = 0, n_rows = block.n_rows; row < n_rows; row += kTogether * kVectorBytes) {
    Bytes state[kTogether];
    Bytes source[kTogether];
    Bytes value[kTogether];
    const auto pick = [&](size_t first, size_t i) {
      const auto at = [&](size_t k) { return load(columns[first + k] + row + (i * kVectorBytes)); };
      const Bytes odd = bit_to_top<2>(source[i]);
      return select(bit_to_top<4>(source[i]), select(odd, at(0), at(1)), select(odd, at(2), at(3)));
    };
#pragma GCC unroll 2
    for (size_t i = 0; i < kTogether; ++i) {
      state[i] = load(states + row + (i * kVectorBytes));
      source[i] = look_up<Size>(tables, state[i]);
      value[i] = pick(0, i);
    }
    Bytes group{};
    for (size_t first = kColumnsPerGroup; first < n_columns; first += kColumnsPerGroup) {
      group += uint8_t{2 * kColumnsPerGroup};
#pragma GCC unroll 2
      for (size_t i = 0; i < kTogether; ++i) {
        value[i] = (source[i] & 0xf8) == group ? pick(first, i) : value[i];
      }
    }
#pragma GCC unroll 2
    for (size_t i = 0; i < kTogether; ++i) {
      const size_t at = row + (i * kVectorBytes);
      Bytes tested = value[i] + (source[i] & 1);
      if (has_masks) tested &= look_up<Size>(tables + Size, state[i]);
      const Bytes left = state[i] + state[i];
      const Bytes child = tested > look_up<Size>(tables + (2 * Size), state[i]) ? left + 1 : left;
      const Bytes next =
          kKind == Kind::full ? child : look_up<2 * Size>(tables + (3 * Size), child);
      if constexpr (kKind == Kind::page) {
        const Bytes page = load(pages + at);
        store(states + at, page == mark ? next : state[i]);
        store(pages + at, page == mark ? look_up<2 * Size>(tables + (5 * Size), child) : page);
      } else {
        store(states + at,
              kKind == Kind::full ? next : (state[i] < n_splits ? next : state[i]) ^ mark);
      }
    }
  }
}

void descend(const CrownLevel* levels, size_t n_levels, const CrownBlock& block) {
  size_t first = 0;
  if (n_levels > 0 && levels[0].kind == Kind::full) {
    descend_full_root(levels[first++], block);
  } else {
    __builtin_memset(block.states, 0, block.n_rows);
  }
  uint8_t page = 255;
  for (size_t i = first; i < n_levels; ++i) {
    const CrownLevel& level = levels[i];
    if (level.kind == Kind::page && page == 255) __builtin_memset(block.pages, page, block.n_rows);
    with_size<kNarrowestTable, kSplitsPerPage>(level.table_size, [&](auto size) {
      constexpr size_t kSize = decltype(size)::value;
      if (level.kind == Kind::full) return descend_level<kSize, Kind::full>(level, block, 0);
      if (level.kind == Kind::page) return descend_level<kSize, Kind::page>(level, block, page--);
      descend_level<kSize, Kind::partial>(level, block, i + 1 == n_levels ? 255 : 0);
    });
  }
}

// Interleaves runs of Width bytes from the low or high half of every 16, which is one instruction.
template <size_t Width, size_t Half, size_t... Lane>
Bytes interleave(Bytes a, Bytes b, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(
      a, b,
      ((Lane / 16 * 16) + (Half * 8) + (Lane % 16 / (2 * Width) * Width) + (Lane % Width) +
       (Lane / Width % 2 * kVectorBytes))...);
}

template <size_t Width>
[[gnu::always_inline]] inline void interleave_planes(Bytes (&planes)[8]) {
  constexpr auto kAll = std::make_index_sequence<kVectorBytes>{};
  Bytes joined[8];
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    const size_t first = (i / Width * 2 * Width) + (i % Width);
    joined[2 * i] = interleave<Width, 0>(planes[first], planes[first + Width], kAll);
    joined[(2 * i) + 1] = interleave<Width, 1>(planes[first], planes[first + Width], kAll);
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < 8; ++i) planes[i] = joined[i];
}

// The order of rows that the three interleavings turn into the natural one.
template <size_t... Pair>
Bytes spread_pairs(Bytes rows, std::index_sequence<Pair...> /*pairs*/) {
  const auto pairs = as<Vector<uint16_t>>(rows);
  return as<Bytes>(
      __builtin_shufflevector(pairs, pairs, ((Pair % 8 * (kVectorBytes / 16)) + (Pair / 8))...));
}

constexpr size_t kMostPlanarExits = 2 * kLookupBytes;

void add_planar(const uint8_t* planes, size_t size, const uint8_t* exits, size_t n_rows,
                double* margins) {
  with_size<16, kMostPlanarExits>(size, [=](auto constant) {
    constexpr size_t kSize = decltype(constant)::value;
    for (size_t row = 0; row < n_rows; row += kVectorBytes) {
      const Bytes index =
          spread_pairs(load(exits + row), std::make_index_sequence<kVectorBytes / 2>{});
      Bytes values[8];
#pragma GCC unroll 8
      for (size_t b = 0; b < 8; ++b) values[b] = look_up<kSize>(planes + (b * kSize), index);
      interleave_planes<1>(values);
      interleave_planes<2>(values);
      interleave_planes<4>(values);
#pragma GCC unroll 8
      for (size_t i = 0; i < 8; ++i) {
        double* at = margins + row + (i * kLanes<double>);
        store(at, load(at) + as<Doubles>(values[i]));
      }
    }
  });
}

void translate(const uint8_t* table, size_t size, const uint8_t* bytes, size_t n_rows,
               uint8_t* out) {
  with_size<16, 256>(size, [=](auto constant) {
    for (size_t row = 0; row < n_rows; row += kVectorBytes) {
      store(out + row, look_up<decltype(constant)::value>(table, load(bytes + row)));
    }
  });
}

constexpr CrownKernels kTable{kVectorBytes, kLookupBytes, kMostPlanarExits,
                              descend,      add_planar,   translate};

}  // namespace

template <>
const CrownKernels& kernels_for<CrownKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
