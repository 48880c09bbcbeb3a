#pragma once

#include <immintrin.h>

#include "simd/vector_types.h"

namespace hornbeam::avx2 {

inline uint64_t bits_of(Bytes lanes) {
  return static_cast<uint32_t>(_mm256_movemask_epi8(as<__m256i>(lanes)));
}
inline uint64_t bits_of(Ints lanes) {
  return static_cast<uint32_t>(_mm256_movemask_ps(as<__m256>(lanes)));
}
inline uint64_t bits_of(Longs lanes) {
  return static_cast<uint32_t>(_mm256_movemask_pd(as<__m256d>(lanes)));
}

inline Bytes bytes_of(uint64_t bits) {
  constexpr int64_t kOnes = 0x0101010101010101;
  const auto spread =
      as<Bytes>(_mm256_shuffle_epi8(_mm256_set1_epi32(static_cast<int>(bits)),
                                    as<__m256i>(Longs{0, kOnes, 2 * kOnes, 3 * kOnes})));
  const auto own_bit = as<Bytes>(broadcast<uint64_t>(0x8040201008040201));
  return as<Bytes>((spread & own_bit) == own_bit);
}

inline Bytes lookup16(const uint8_t* table, Bytes index) {
  const __m256i copies = _mm256_broadcastsi128_si256(as<__m128i>(load<uint8_t, 16>(table)));
  return as<Bytes>(_mm256_shuffle_epi8(copies, as<__m256i>(index)));
}

constexpr size_t kLookupBytes = 16;

template <size_t Size>
Bytes lookup(const uint8_t* table, Bytes index) {
  return lookup16(table, index);
}

inline Ints widen(const uint8_t* bytes) {
  return as<Ints>(_mm256_cvtepu8_epi32(_mm_loadu_si64(bytes)));
}

inline void store_low_bytes(uint8_t* out, Ints lanes) {
  const auto both = as<__m256i>(lanes);
  const __m128i shorts =
      _mm_packus_epi32(_mm256_castsi256_si128(both), _mm256_extracti128_si256(both, 1));
  _mm_storeu_si64(out, _mm_packus_epi16(shorts, shorts));
}

// For each 8-bit mask, the positions of its set bits.
struct SetBitPositions {
  uint8_t of[256][8] = {};
  constexpr SetBitPositions() {
    for (unsigned mask = 0; mask < 256; ++mask) {
      for (uint8_t bit = 0, found = 0; bit < 8; ++bit) {
        if (((mask >> bit) & 1) != 0) of[mask][found++] = bit;
      }
    }
  }
};
inline constexpr SetBitPositions kSetBitPositions;

inline size_t store_selected(uint32_t* out, Ints lanes, uint64_t bits) {
  const auto order = as<__m256i>(widen(kSetBitPositions.of[bits & 0xff]));
  store(out, _mm256_permutevar8x32_epi32(as<__m256i>(lanes), order));
  return static_cast<size_t>(__builtin_popcountll(bits & 0xff));
}

inline Floats permute(Floats table, Ints index) {
  return _mm256_permutevar8x32_ps(table, as<__m256i>(index));
}

inline Doubles permute(Doubles table, Longs index) {
  const Longs halves = (index << 1) | (index << 33) | (int64_t{1} << 32);
  return as<Doubles>(permute(as<Floats>(table), as<Ints>(halves)));
}

}  // namespace hornbeam::avx2
