#include "infer/block_kernels.h"

#include "simd/vector.h"

namespace hornbeam {
namespace {
using namespace HORNBEAM_ISA;

// Finds the median's bits from the top: it is at least `trial` if less than half lies below that.
void median_ranks(uint32_t* ranks, size_t n_rows, const int64_t* weights, size_t n_trees,
                  uint32_t top_bit) {
  constexpr size_t kRows = 64;
  int64_t total = 0;
  for (size_t tree = 0; tree < n_trees; ++tree) total += weights[tree];
  for (size_t first = 0; first < n_rows; first += kRows) {
    const size_t n = min(kRows, n_rows - first);
    uint32_t trial[kRows] = {};
    int64_t below[kRows];
    for (uint32_t bit = top_bit; bit != 0; bit /= 2) {
      for (size_t row = 0; row < n; ++row) {
        trial[row] |= bit;
        below[row] = 0;
      }
      for (size_t tree = 0; tree < n_trees; ++tree) {
        const uint32_t* own = ranks + (tree * n_rows) + first;
        const int64_t weight = weights[tree];
        for (size_t row = 0; row < n; ++row) below[row] += own[row] < trial[row] ? weight : 0;
      }
      for (size_t row = 0; row < n; ++row) trial[row] ^= 2 * below[row] < total ? 0 : bit;
    }
    for (size_t row = 0; row < n; ++row) ranks[first + row] = trial[row];
  }
}

constexpr BlockKernels kTable{median_ranks};

}  // namespace

template <>
const BlockKernels& kernels_for<BlockKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
