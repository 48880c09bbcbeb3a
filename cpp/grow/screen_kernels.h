// Left sums of every cut of a tiny node, by comparing each of its rows with each other.
#pragma once

#include <cstddef>
#include <cstdint>

#include "grow/scan_kernels.h"

namespace hornbeam {

// What one row adds to a channel.
struct Term {
  size_t row;
  double value;
};

// Blocks of `n_rows` bins, one after another. Every array has slack.
struct ScreenBlocks {
  const int32_t* bins;
  size_t n_blocks;
  size_t n_rows;
  double* keys;  // scratch for as many
};

struct ScreenKernels {
  size_t lanes;
  // For each bin of each block: the sum of the terms whose row has at most that bin in the block.
  // The node's i-th channel c has terms [ends[i - 1], ends[i]), and fills sums + c * stride.
  void (*sum_below)(const ScreenBlocks& blocks, const Term* terms, const size_t* ends,
                    const NodeSums& node, double* sums, size_t stride);
};

}  // namespace hornbeam
