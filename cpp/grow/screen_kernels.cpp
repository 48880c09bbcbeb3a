#include "grow/screen_kernels.h"

#include "simd/vector.h"

namespace hornbeam {
namespace {
using namespace HORNBEAM_ISA;

constexpr size_t kCount = kLanes<double>;
constexpr size_t kTogether = 4;  // vectors whose additions overlap

void sum_below(const ScreenBlocks& blocks, const Term* terms, const size_t* ends,
               const NodeSums& node, double* sums, size_t stride) {
  const size_t n_rows = blocks.n_rows;
  const size_t size = blocks.n_blocks * n_rows;
  double* keys = blocks.keys;
  for (size_t at = 0; at < size; at += kCount) {
    store(keys + at, convert<Doubles>(load<int32_t, kCount>(blocks.bins + at)));
  }
  // A block's last vector spills into the next block, which is stored later and so repairs it.
  for (size_t block = 0, offset = 0; block < size;) {
    const double* own_keys[kTogether];
    size_t places[kTogether];
    Doubles cuts[kTogether];
#pragma GCC unroll 4
    for (size_t i = 0; i < kTogether; ++i) {
      own_keys[i] = keys + (block < size ? block : 0);
      places[i] = block < size ? block + offset : size;
      cuts[i] = load(keys + places[i]);
      const bool last = offset + kCount >= n_rows;
      block += last ? n_rows : 0;
      offset = last ? 0 : offset + kCount;
    }
    const Term* term = terms;
    for (size_t place = 0; place < node.n_channels; ++place) {
      const Term* end = terms + ends[place];
      const size_t channel = node.channels[place];
      Doubles left[kTogether] = {};
      for (; term != end; ++term) {
#pragma GCC unroll 4
        for (size_t i = 0; i < kTogether; ++i) {
          left[i] = cuts[i] >= own_keys[i][term->row] ? left[i] + term->value : left[i];
        }
      }
#pragma GCC unroll 4
      for (size_t i = 0; i < kTogether; ++i) store(sums + channel * stride + places[i], left[i]);
    }
  }
}

constexpr ScreenKernels kTable{kCount, sum_below};

}  // namespace

template <>
const ScreenKernels& kernels_for<ScreenKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
