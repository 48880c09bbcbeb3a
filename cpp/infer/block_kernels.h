// Kernels for a block of rows on their way to and from the leaves.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

struct BlockKernels {
  // Replaces the first tree's ranks in ranks[tree][row] by each row's weighted median.
  // `top_bit` is at least the highest bit of any rank.
  void (*median_ranks)(uint32_t* ranks, size_t n_rows, const int64_t* weights, size_t n_trees,
                       uint32_t top_bit);
};

}  // namespace hornbeam
