// One scattered addition takes about a cycle. Vector scatters are slower on every CPU, so this
// code is the same for all instruction sets.
#include "grow/accumulate.h"

#include <array>
#include <utility>

namespace hornbeam {
namespace {

constexpr size_t kLookAhead = 24;

template <class Code, class AddRow>
[[gnu::always_inline]] inline void for_each_row(const Plane& plane, std::span<const uint32_t> rows,
                                                const int64_t* words, size_t n_slots,
                                                const AddRow& add_row) {
  const auto* codes = reinterpret_cast<const Code*>(plane.codes.data());
  const size_t stride = plane.stride;
  const uint32_t* list = rows.data();
  for (size_t index = 0; index < rows.size(); ++index) {
    const size_t ahead = list[index + kLookAhead];
    __builtin_prefetch(codes + ahead * stride);
    if (n_slots * sizeof(Code) > 16) __builtin_prefetch(codes + ahead * stride + n_slots - 1);
    __builtin_prefetch(words + ahead);
    const size_t row = list[index];
    add_row(codes + row * stride, words[row]);
  }
}

template <size_t Slots>
void add_bytes(const Plane& plane, std::span<const uint32_t> rows, const int64_t* words,
               int64_t* bins) {
  for_each_row<uint8_t>(plane, rows, words, Slots, [bins](const uint8_t* codes, int64_t word) {
#pragma GCC unroll 32
    for (size_t slot = 0; slot < Slots; ++slot) {
      (bins + slot * Planes::kByteSlotSpacing)[codes[slot]] += word;
    }
  });
}

template <size_t... Slots>
constexpr auto byte_adders(std::index_sequence<Slots...> /*counts*/) {
  return std::array{add_bytes<Slots + 1>...};
}

}  // namespace

void accumulate(const Plane& plane, std::span<const uint32_t> rows, const int64_t* words,
                int64_t* bins) {
  static constexpr auto kByteAdders = byte_adders(std::make_index_sequence<Planes::kMostSlots>{});
  const size_t n_slots = plane.slots.size();
  if (plane.width == 1) return kByteAdders[n_slots - 1](plane, rows, words, bins);
  const uint32_t* starts = plane.scratch_starts.data();
  with_width(plane.width, [&]<class Code>(Code) {
    for_each_row<Code>(plane, rows, words, n_slots, [=](const Code* codes, int64_t word) {
#pragma GCC unroll 4
      for (size_t slot = 0; slot < n_slots; ++slot) bins[starts[slot] + codes[slot]] += word;
    });
  });
}

}  // namespace hornbeam
