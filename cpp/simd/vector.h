// The vector types, and the few operations on them that need intrinsics. For *_kernels.cpp only.
//
// Every instruction set's header provides:
//   uint64_t bits_of(Bytes | Ints | Longs)      each lane's top bit; lane 0 is bit 0
//   Bytes    bytes_of(uint64_t bits)            0xff in the lanes whose bit is set
//   Bytes    lookup16(table, Bytes index)       table[index], for index < 16
//   Bytes    lookup<Size>(table, Bytes index)   likewise for index < Size <= kLookupBytes, which is
//                                               0 without an instruction for it. Bits worth
//                                               kLookupBytes to 64 are ignored. May read 64 bytes
//   Ints     widen(const uint8_t*)              one byte to each lane
//   void     store_low_bytes(uint8_t*, Ints)    the reverse, for lanes in 0..255
//   size_t   store_selected(out, Ints, bits)    the lanes whose bit is set, packed to the front;
//                                               writes a whole vector and returns their count
//   Floats   permute(Floats table, Ints index)  table[index % lanes]; likewise for Doubles
#pragma once

#include "simd/dispatch.h"
#include "simd/vector_types.h"

#if defined(__AVX512F__)
#include "simd/isa/avx512.h"
#elif defined(__AVX2__)
#include "simd/isa/avx2.h"
#elif defined(HORNBEAM_NEON)
#include "simd/isa/neon.h"
#else
#include "simd/isa/portable.h"
#endif
