#pragma once

#include <arm_neon.h>

#include "simd/vector_types.h"

namespace hornbeam::neon {

constexpr uint64_t kOwnBits = 0x8040201008040201;  // byte i holds bit i

inline Bytes shuffle_bytes(Bytes table, Bytes index) {
  return as<Bytes>(vqtbl1q_u8(as<uint8x16_t>(table), as<uint8x16_t>(index)));
}

inline uint64_t bits_of(Bytes lanes) {
  const Bytes own_bit = as<Bytes>(broadcast<uint64_t>(kOwnBits));
  const auto bits = as<uint8x16_t>(as<Bytes>(as<Vector<int8_t>>(lanes) >> 7) & own_bit);
  return vaddvq_u16(as<uint16x8_t>(vzip1q_u8(bits, vextq_u8(bits, bits, 8))));
}
inline uint64_t bits_of(Ints lanes) {
  return vaddvq_u32(as<uint32x4_t>((lanes >> 31) & Ints{1, 2, 4, 8}));
}
inline uint64_t bits_of(Longs lanes) {
  return vaddvq_u64(as<uint64x2_t>((lanes >> 63) & Longs{1, 2}));
}

inline Bytes bytes_of(uint64_t bits) {
  const Bytes spread = shuffle_bytes(as<Bytes>(broadcast<uint64_t>(bits)),
                                     Bytes{0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1});
  return as<Bytes>((spread & as<Bytes>(broadcast<uint64_t>(kOwnBits))) != 0);
}

inline Bytes lookup16(const uint8_t* table, Bytes index) {
  return shuffle_bytes(load(table), index);
}

constexpr size_t kLookupBytes = 64;

template <size_t Size>
Bytes lookup(const uint8_t* table, Bytes index) {
  if constexpr (Size <= 16) {
    return lookup16(table, index);
  } else if constexpr (Size == 32) {
    return as<Bytes>(vqtbl2q_u8(vld1q_u8_x2(table), as<uint8x16_t>(index)));
  } else {
    return as<Bytes>(vqtbl4q_u8(vld1q_u8_x4(table), as<uint8x16_t>(index & 63)));
  }
}

inline Ints widen(const uint8_t* bytes) {
  const uint32x2_t word = vdup_n_u32(as<uint32_t>(load<uint8_t, 4>(bytes)));
  return as<Ints>(vmovl_u16(vget_low_u16(vmovl_u8(as<uint8x8_t>(word)))));
}

inline void store_low_bytes(uint8_t* out, Ints lanes) {
  store(out, as<Ints>(shuffle_bytes(as<Bytes>(lanes), Bytes{0, 4, 8, 12}))[0]);
}

// For each 4-bit mask, the bytes of the lanes whose bit is set, and their number.
struct SelectedLanes {
  uint8_t bytes[16][16] = {};
  uint8_t count[16] = {};
  constexpr SelectedLanes() {
    for (unsigned mask = 0; mask < 16; ++mask) {
      uint8_t found = 0;
      for (uint8_t byte = 0; byte < 16; ++byte) {
        if (((mask >> (byte / 4)) & 1) != 0) bytes[mask][found++] = byte;
      }
      count[mask] = found / 4;
    }
  }
};
inline constexpr SelectedLanes kSelectedLanes;

inline size_t store_selected(uint32_t* out, Ints lanes, uint64_t bits) {
  store(out, shuffle_bytes(as<Bytes>(lanes), load(kSelectedLanes.bytes[bits & 15])));
  return kSelectedLanes.count[bits & 15];
}

inline Floats permute(Floats table, Ints index) {
  const Ints bytes = (index & 3) * 0x04040404 + 0x03020100;
  return as<Floats>(shuffle_bytes(as<Bytes>(table), as<Bytes>(bytes)));
}

inline Doubles permute(Doubles table, Longs index) {
  return (index & 1) != 0 ? broadcast(table[1]) : broadcast(table[0]);
}

}  // namespace hornbeam::neon
