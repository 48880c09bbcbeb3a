// Running sums over a column's occupied bins, for many channels at once.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

struct BinCells {
  double* cells;     // [bin][cell_size]
  size_t cell_size;  // whole vectors
  // Which channel each of a cell's first numbers belongs to.
  const uint32_t* channels;
  size_t n_channels;
};

struct DirectKernels {
  size_t lanes;
  // Sums the cells of `bins` in turn into sums[channel][stride], and clears them. The stride is a
  // whole number of vectors.
  void (*accumulate)(const BinCells& source, const uint32_t* bins, size_t n_bins, double* sums,
                     size_t stride);
};

}  // namespace hornbeam
