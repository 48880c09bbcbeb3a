// Left sums of every cut of a tiny node, by comparing each of its rows with each other.
#pragma once

#include <cstddef>
#include <cstdint>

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
  // Channel c has terms [ends[c - 1], ends[c]) and fills sums + c * stride, unless it has none.
  void (*sum_below)(const ScreenBlocks& blocks, const Term* terms, const size_t* ends,
                    size_t n_channels, double* sums, size_t stride);
};

}  // namespace hornbeam
