#pragma once

#include "simd/vector_types.h"

namespace hornbeam::portable {

inline uint64_t bits_of(Bytes lanes) {
  // The product moves the eight top bits of a word into its last byte.
  const auto words = as<Vector<uint64_t>>(lanes) & 0x8080808080808080;
  constexpr uint64_t kCollect = 0x0002040810204081;
  return ((words[0] * kCollect) >> 56) | (((words[1] * kCollect) >> 56) << 8);
}

inline uint64_t bits_of(Ints lanes) {
  const Ints bits = (lanes >> 31) & Ints{1, 2, 4, 8};
  return static_cast<uint64_t>(bits[0] | bits[1] | bits[2] | bits[3]);
}

inline uint64_t bits_of(Longs lanes) { return (lanes[0] < 0 ? 1 : 0) | (lanes[1] < 0 ? 2 : 0); }

inline Bytes bytes_of(uint64_t bits) {
  const auto spread = Vector<uint64_t>{bits & 0xff, (bits >> 8) & 0xff} * 0x0101010101010101;
  return as<Bytes>(as<Bytes>(spread & 0x8040201008040201) != 0);
}

inline Bytes lookup16(const uint8_t* table, Bytes index) {
  Bytes found{};
  for (size_t lane = 0; lane < kVectorBytes; ++lane) found[lane] = table[index[lane] & 15];
  return found;
}

constexpr size_t kLookupBytes = 0;

template <size_t Size>
Bytes lookup(const uint8_t* table, Bytes index) {
  return lookup16(table, index);
}

inline Ints widen(const uint8_t* bytes) { return Ints{bytes[0], bytes[1], bytes[2], bytes[3]}; }

inline void store_low_bytes(uint8_t* out, Ints lanes) {
  store(out, convert<Vector<uint8_t, 4>>(lanes));
}

inline size_t store_selected(uint32_t* out, Ints lanes, uint64_t bits) {
  size_t count = 0;
  for (size_t lane = 0; lane < 4; ++lane) {
    out[count] = static_cast<uint32_t>(lanes[lane]);
    count += (bits >> lane) & 1;
  }
  return count;
}

inline Floats permute(Floats table, Ints index) {
  index &= 3;
  return Floats{table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}

inline Doubles permute(Doubles table, Longs index) {
  return Doubles{table[index[0] & 1], table[index[1] & 1]};
}

}  // namespace hornbeam::portable
