#include "boost/draw_kernels.h"

#include "simd/vector.h"

namespace hornbeam {
namespace {
using namespace HORNBEAM_ISA;

using Words = Vector<uint32_t>;

// Two rounds of MurmurHash3's finaliser, each under half of the key.
Words hash(Words counters, uint64_t key) {
  for (int round = 0; round < 2; ++round, key >>= 32) {
    counters ^= static_cast<uint32_t>(key);
    counters = (counters ^ (counters >> 16)) * 0x85ebca6b;
    counters = (counters ^ (counters >> 13)) * 0xc2b2ae35;
  }
  return counters;
}

void draw(uint64_t key, size_t first_row, size_t n_rows, float rate, const float* chances,
          uint64_t* bits) {
  for (size_t first = 0; first < n_rows; first += 64) {
    uint64_t word = 0;
#pragma GCC unroll 4
    for (size_t bit = 0; bit < 64; bit += kLanes<float>) {
      const Words rows = lane_numbers<uint32_t>() + static_cast<uint32_t>(first_row + first + bit);
      const Floats uniform = convert<Floats>(as<Ints>(hash(rows, key) >> 8)) * 0x1p-24F;
      word |= bits_of(uniform < (chances ? load(chances + first + bit) : broadcast(rate))) << bit;
    }
    bits[first / 64] = word;
  }
}

constexpr DrawKernels kTable{draw};

}  // namespace

template <>
const DrawKernels& kernels_for<DrawKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
