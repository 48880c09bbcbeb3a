// The CRC's polynomial divides x^300 + x^155 + x^117 + x^89 + 1, and so every square of that.
// Clearing a word and adding it to the words 145, 183, 211 and 300 places on therefore keeps the
// CRC. That is plain XOR, which compilers vectorise, and it leaves only the last 300 words.
#include "base/crc32.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace hornbeam {
namespace {

constexpr size_t kWord = sizeof(uint64_t);
constexpr size_t kReach = 300;
constexpr size_t kBlock = 2048;
constexpr uint32_t kPolynomial = 0xEDB88320;

uint32_t add_bytes(uint32_t state, const char* bytes, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    state ^= static_cast<uint8_t>(bytes[i]);
    for (int bit = 0; bit < 8; ++bit) state = (state >> 1) ^ ((state & 1) * kPolynomial);
  }
  return state;
}

// The word at `source`, plus what the cleared words before `slot` have passed on to it.
uint64_t receive(const char* source, const uint64_t* slot) {
  uint64_t word = 0;
  std::memcpy(&word, source, kWord);
  return word ^ slot[-145] ^ slot[-183] ^ slot[-211] ^ slot[-300];
}

}  // namespace

uint32_t crc32(std::string_view data, uint32_t previous) {
  static_assert(std::endian::native == std::endian::little);
  if (data.size() <= kReach * kWord) return ~add_bytes(~previous, data.data(), data.size());

  std::array<uint64_t, kReach + kBlock> cleared{};
  uint64_t* const block = cleared.data() + kReach;
  cleared[0] = ~previous;  // reaches the first word, and no other
  while (const size_t count = std::min(data.size() / kWord - kReach, kBlock)) {
    const char* __restrict source = data.data();
    for (size_t i = 0; i < count; ++i) block[i] = receive(source + i * kWord, block + i);
    std::memmove(cleared.data(), cleared.data() + count, kReach * kWord);
    data.remove_prefix(count * kWord);
  }

  std::fill_n(block, kReach, 0);
  std::array<uint64_t, kReach> rest{};
  for (size_t i = 0; i < kReach; ++i) rest[i] = receive(data.data() + i * kWord, block + i);
  data.remove_prefix(sizeof(rest));
  const uint32_t state = add_bytes(0, reinterpret_cast<const char*>(rest.data()), sizeof(rest));
  return ~add_bytes(state, data.data(), data.size());
}

}  // namespace hornbeam
