// One scattered addition takes about a cycle. Vector scatters are slower on every CPU, so this
// code is the same for all instruction sets.
#include "grow/accumulate.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace hornbeam {
namespace {

template <class Code, class AddRow>
[[gnu::always_inline]] inline void for_each_row(const Plane& plane, std::span<const uint32_t> rows,
                                                const int64_t* words, const AddRow& add_row) {
  constexpr size_t kNear = 12;
  constexpr size_t kFar = 24;
  constexpr size_t kMostCachedBytes = size_t{1} << 19;
  const auto* codes = reinterpret_cast<const Code*>(plane.codes.data());
  const size_t stride = plane.stride;
  const uint32_t* list = rows.data();
  // Rows from main memory arrive a fifth sooner if they are asked for twice.
  const bool far = plane.codes.size() > kMostCachedBytes && !rows.empty() &&
                   rows.back() - rows.front() > 2 * rows.size();
  const size_t row_end = std::has_single_bit(stride) ? 0 : stride - 1;  // may be in the next line
  for (size_t index = 0; index < rows.size(); ++index) {
    if (far) {
      const size_t later = list[index + kFar];
      __builtin_prefetch(codes + later * stride + row_end, 0, 2);
      __builtin_prefetch(words + later, 0, 2);
    }
    const size_t next = list[index + kNear];
    __builtin_prefetch(codes + next * stride);
    __builtin_prefetch(words + next);
    const size_t row = list[index];
    add_row(codes + row * stride, words[row]);
  }
}

// With `All`, every slot is drawn, and so each one's place is a constant.
template <size_t Slots, bool All>
void add_bytes(const DrawnPlane& plane, std::span<const uint32_t> rows, const int64_t* words,
               int64_t* bins) {
  std::array<uint32_t, Slots> members;
  std::copy_n(plane.members.begin(), Slots, members.begin());
  for_each_row<uint8_t>(*plane.whole, rows, words, [&](const uint8_t* codes, int64_t word) {
    uint64_t eight = 0;  // one load for eight codes, since loads are what limits this loop
#pragma GCC unroll 32
    for (size_t nth = 0; nth < Slots; ++nth, eight >>= 8) {
      if (All && nth % 8 == 0) std::memcpy(&eight, codes + nth, sizeof eight);
      (bins + nth * Planes::kByteSlotSpacing)[All ? eight & 0xff : codes[members[nth]]] += word;
    }
  });
}

template <size_t... Slots>
constexpr auto byte_adders(std::index_sequence<Slots...> /*counts*/) {
  return std::array{std::array{add_bytes<Slots + 1, false>, add_bytes<Slots + 1, true>}...};
}

}  // namespace

void accumulate(const DrawnPlane& plane, std::span<const uint32_t> rows, const int64_t* words,
                int64_t* bins) {
  static constexpr auto kByteAdders = byte_adders(std::make_index_sequence<Planes::kMostSlots>{});
  const Plane& whole = *plane.whole;
  const size_t n_slots = plane.members.size();
  if (whole.width == 1) {
    return kByteAdders[n_slots - 1][n_slots == whole.slots.size()](plane, rows, words, bins);
  }
  const uint32_t* starts = whole.scratch_starts.data();
  const std::span members(plane.members);
  with_width(whole.width, [&]<class Code>(Code) {
    for_each_row<Code>(whole, rows, words, [=](const Code* codes, int64_t word) {
#pragma GCC unroll 4
      for (const size_t member : members) bins[starts[member] + codes[member]] += word;
    });
  });
}

}  // namespace hornbeam
