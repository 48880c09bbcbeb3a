#include "grow/row_kernels.h"

#include "simd/vector.h"

namespace hornbeam {
namespace {
using namespace HORNBEAM_ISA;

constexpr size_t kIntLanes = kLanes<int32_t>;
// NOLINTNEXTLINE(misc-redundant-expression): it is so only in the portable build
constexpr bool kHasByteShuffle = Isa::HORNBEAM_ISA != Isa::portable;

// Calls body(goes_left), a function from codes to 0xff or 0.
template <class Body>
[[gnu::always_inline]] inline auto with_test(const ByteTest& given, const Body& body) {
  const ByteTest test = given;
  if (!test.by_set) {
    return body([=](Bytes codes) { return as<Bytes>(codes + test.shift <= test.last_left); });
  }
  if constexpr (!kHasByteShuffle) {
    uint8_t left[256];
    for (size_t code = 0; code < 256; ++code)
      left[code] = -((test.left_codes[code / 8] >> (code % 8)) & 1);
    return body([&](Bytes codes) {
      Vector<uint64_t> words = as<Vector<uint64_t>>(codes);
      for (size_t word = 0; word < kLanes<uint64_t>; ++word) {
        uint64_t found = 0;
#pragma GCC unroll 8
        for (size_t bit = 0; bit < 64; bit += 8)
          found |= uint64_t{left[(words[word] >> bit) & 0xff]} << bit;
        words[word] = found;
      }
      return as<Bytes>(words);
    });
  }
  return body([&](Bytes codes) {
    static constexpr uint8_t kBits[16] = {1, 2, 4, 8, 16, 32, 64, 128};
    const Bytes byte = (codes >> 3) & 15;
    const Bytes found =
        codes < 128 ? lookup16(test.left_codes, byte) : lookup16(test.left_codes + 16, byte);
    return as<Bytes>((found & lookup16(kBits, codes & 7)) != 0);
  });
}

template <class Test>
[[gnu::always_inline]] inline uint64_t test_word(const uint8_t* codes, const Test& goes_left) {
  uint64_t word = 0;
#pragma GCC unroll 4
  for (size_t bit = 0; bit < 64; bit += kVectorBytes) {
    word |= bits_of(goes_left(load(codes + bit))) << bit;
  }
  return word;
}

size_t split_bits(const uint8_t* codes, const ByteTest& test, size_t n_words, uint64_t* rows,
                  uint64_t* left) {
  return with_test(test, [=](const auto& goes_left) {
    size_t n_left = 0;
    for (size_t word = 0; word < n_words; ++word) {
      const uint64_t moved = rows[word] & test_word(codes + 64 * word, goes_left);
      rows[word] ^= moved;
      left[word] = moved;
      n_left += static_cast<size_t>(__builtin_popcountll(moved));
    }
    return n_left;
  });
}

size_t split_list(const uint8_t* codes, const ByteTest& test, const uint32_t* rows, size_t n_rows,
                  uint32_t* left, uint32_t* right) {
  return with_test(test, [=](const auto& goes_left) {
    size_t n_left = 0;
    size_t n_right = 0;
    for (size_t first = 0; first < n_rows; first += 64) {
      const size_t n_bits = min<size_t>(64, n_rows - first);
      const uint64_t present = ~uint64_t{0} >> (64 - n_bits);
      const uint64_t word = test_word(codes + first, goes_left);
      for (size_t bit = 0; bit < n_bits; bit += kIntLanes) {
        const auto loaded = as<Ints>(load(rows + first + bit));
        n_left += store_selected(left + n_left, loaded, (word & present) >> bit);
        n_right += store_selected(right + n_right, loaded, (~word & present) >> bit);
      }
    }
    return n_left;
  });
}

[[gnu::always_inline]] inline size_t list_word(uint64_t word, uint32_t first, uint32_t* out) {
  size_t count = 0;
  const Ints places = lane_numbers<int32_t>() + static_cast<int32_t>(first);
#pragma GCC unroll 16
  for (size_t bit = 0; bit < 64; bit += kIntLanes) {
    count += store_selected(out + count, places + static_cast<int32_t>(bit), word >> bit);
  }
  return count;
}

// Four at a time, whether or not there are so many: the count is too hard to predict.
[[gnu::always_inline]] inline size_t list_thin_word(uint64_t word, uint32_t first, uint32_t* out) {
  const auto count = static_cast<size_t>(__builtin_popcountll(word));
  do {
#pragma GCC unroll 4
    for (size_t step = 0; step < 4; ++step) {
      *out++ = first + static_cast<uint32_t>(__builtin_ctzll(word | (uint64_t{1} << 63)));
      word &= word - 1;
    }
  } while (word != 0);
  return count;
}

size_t list_bits(const uint64_t* words, size_t& next, size_t end, bool few, size_t capacity,
                 uint32_t* rows) {
  size_t count = 0;
  size_t word = next;
  for (; word < end && count + 64 <= capacity; ++word) {
    const auto first = static_cast<uint32_t>(64 * word);
    count += few ? list_thin_word(words[word], first, rows + count)
                 : list_word(words[word], first, rows + count);
  }
  next = word;
  return count;
}

void relabel(const uint8_t* codes, const ByteTest& test, size_t n_rows, uint8_t from, uint8_t to,
             uint8_t* labels) {
  with_test(test, [=](const auto& goes_left) {
#pragma GCC unroll 2
    for (size_t row = 0; row < n_rows; row += kVectorBytes) {
      const Bytes old = load(labels + row);
      const Bytes moved = old == from ? broadcast(to) : old;
      store(labels + row, goes_left(load(codes + row)) != 0 ? old : moved);
    }
  });
}

void find_label(const uint8_t* labels, size_t n_rows, uint8_t label, uint64_t* bits) {
  for (size_t first = 0; first < n_rows; first += 64) {
    const uint64_t word =
        test_word(labels + first, [=](Bytes own) { return as<Bytes>(own == label); });
    bits[first / 64] = word & (~uint64_t{0} >> (64 - min<size_t>(64, n_rows - first)));
  }
}

size_t take_flags(uint8_t* flags, size_t n_flags, uint32_t* places) {
  size_t count = 0;
  for (size_t first = 0; first < n_flags; first += 64) {
    const uint64_t word = test_word(flags + first, [](Bytes bytes) { return bytes; });
    if (n_flags > 256 && word == 0) continue;
    __builtin_memset(flags + first, 0, 64);
    count += kVectorBytes == 64
                 ? list_word(word, static_cast<uint32_t>(first), places + count)
                 : list_thin_word(word, static_cast<uint32_t>(first), places + count);
  }
  return count;
}

constexpr RowKernels kTable{split_bits, split_list, list_bits, relabel, find_label, take_flags};

}  // namespace

template <>
const RowKernels& kernels_for<RowKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
