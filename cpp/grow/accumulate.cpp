// One scattered addition takes about a cycle. Vector scatters are slower on every CPU, so this
// code is the same for all instruction sets.
#include "grow/accumulate.h"

#include <algorithm>
#include <array>
#include <utility>

namespace hornbeam {
namespace {

constexpr size_t kLookAhead = 24;

template <class Code, class AddRow>
[[gnu::always_inline]] inline void for_each_row(const Plane& plane, std::span<const uint32_t> rows,
                                                const int64_t* words, bool two_lines,
                                                const AddRow& add_row) {
  const auto* codes = reinterpret_cast<const Code*>(plane.codes.data());
  const size_t stride = plane.stride;
  const uint32_t* list = rows.data();
  for (size_t index = 0; index < rows.size(); ++index) {
    const size_t ahead = list[index + kLookAhead];
    __builtin_prefetch(codes + ahead * stride);
    if (two_lines) __builtin_prefetch(codes + ahead * stride + stride - 1);
    __builtin_prefetch(words + ahead);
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
  for_each_row<uint8_t>(
      *plane.whole, rows, words, Slots > 16, [&](const uint8_t* codes, int64_t word) {
#pragma GCC unroll 32
        for (size_t nth = 0; nth < Slots; ++nth) {
          (bins + nth * Planes::kByteSlotSpacing)[codes[All ? nth : members[nth]]] += word;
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
    for_each_row<Code>(whole, rows, words, true, [=](const Code* codes, int64_t word) {
#pragma GCC unroll 4
      for (const size_t member : members) bins[starts[member] + codes[member]] += word;
    });
  });
}

}  // namespace hornbeam
