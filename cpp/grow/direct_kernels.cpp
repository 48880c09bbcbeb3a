#include "grow/direct_kernels.h"

#include "simd/transpose.h"
#include "simd/vector.h"

namespace hornbeam {
namespace {
using namespace HORNBEAM_ISA;

constexpr size_t kCount = kLanes<double>;

void accumulate(const BinCells& source, const uint32_t* bins, size_t n_bins, double* sums,
                size_t stride) {
  const size_t cell_size = source.cell_size;
  for (size_t place = 0; place < source.n_channels; place += kCount) {
    // Spare lanes go to the last channel, which is stored after them.
    double* targets[kCount];
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kCount; ++lane) {
      targets[lane] = sums + source.channels[min(place + lane, source.n_channels - 1)] * stride;
    }
    double* cells = source.cells + place;
    Doubles running{};
    for (size_t first = 0; first < n_bins; first += kCount) {
      Doubles block[kCount];
#pragma GCC unroll 8
      for (size_t step = 0; step < kCount; ++step) {
        double* cell = cells + bins[min(first + step, n_bins - 1)] * cell_size;
        block[step] = running += load(cell);
        store(cell, Doubles{});
      }
      transpose(block);
#pragma GCC unroll 8
      for (size_t step = 1; step <= kCount; ++step) {
        store(targets[kCount - step] + first, block[kCount - step]);
      }
    }
  }
}

constexpr DirectKernels kTable{kCount, accumulate};

}  // namespace

template <>
const DirectKernels& kernels_for<DirectKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
