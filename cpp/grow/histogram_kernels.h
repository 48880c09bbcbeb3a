#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

// Where the running sums of some words go.
struct DrainTarget {
  double* sums;
  size_t stride;  // to the channel of a packed word's low bits
  int shift;      // 0 if the words aren't packed
  bool add;       // to what is there
};

struct HistogramKernels {
  // Writes the running sums of `bins` to n_cells cells from first_cell on, and clears those bins.
  void (*drain)(int64_t* bins, size_t n_cells, const DrainTarget& target, size_t first_cell);
  // target += sign * source
  void (*add)(double* target, const double* source, size_t size, double sign);
};

}  // namespace hornbeam
