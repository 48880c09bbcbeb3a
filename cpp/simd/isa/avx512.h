#pragma once

#include <immintrin.h>

#include "simd/vector_types.h"

namespace hornbeam::avx512 {

inline uint64_t bits_of(Bytes lanes) { return _mm512_movepi8_mask(as<__m512i>(lanes)); }
inline uint64_t bits_of(Ints lanes) { return _mm512_movepi32_mask(as<__m512i>(lanes)); }
inline uint64_t bits_of(Longs lanes) { return _mm512_movepi64_mask(as<__m512i>(lanes)); }
inline Bytes bytes_of(uint64_t bits) { return as<Bytes>(_mm512_movm_epi8(bits)); }

// The masked forms below compile to the plain instructions. GCC 12 warns falsely about those.
inline Bytes lookup16(const uint8_t* table, Bytes index) {
  const __m512i copies =
      _mm512_maskz_broadcast_i32x4(0xffff, as<__m128i>(load<uint8_t, 16>(table)));
  return as<Bytes>(_mm512_shuffle_epi8(copies, as<__m512i>(index)));
}

constexpr size_t kLookupBytes = 128;

template <size_t Size>
Bytes lookup(const uint8_t* table, Bytes index) {
  const auto low = as<__m512i>(load(table));
  if constexpr (Size <= 64) {
    return as<Bytes>(_mm512_maskz_permutexvar_epi8(~uint64_t{0}, as<__m512i>(index), low));
  } else {
    return as<Bytes>(
        _mm512_permutex2var_epi8(low, as<__m512i>(index), as<__m512i>(load(table + 64))));
  }
}

inline Ints widen(const uint8_t* bytes) {
  return as<Ints>(_mm512_maskz_cvtepu8_epi32(0xffff, as<__m128i>(load<uint8_t, 16>(bytes))));
}

inline void store_low_bytes(uint8_t* out, Ints lanes) {
  store(out, _mm512_maskz_cvtepi32_epi8(0xffff, as<__m512i>(lanes)));
}

inline size_t store_selected(uint32_t* out, Ints lanes, uint64_t bits) {
  const auto mask = static_cast<__mmask16>(bits);
  store(out, _mm512_mask_compress_epi32(as<__m512i>(lanes), mask, as<__m512i>(lanes)));
  return static_cast<size_t>(__builtin_popcount(mask));
}

inline Floats permute(Floats table, Ints index) {
  return _mm512_maskz_permutexvar_ps(0xffff, as<__m512i>(index), table);
}

inline Doubles permute(Doubles table, Longs index) {
  return _mm512_maskz_permutexvar_pd(0xff, as<__m512i>(index), table);
}

}  // namespace hornbeam::avx512
