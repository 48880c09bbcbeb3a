#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

struct DrawKernels {
  // Sets bit i with probability chances[i], or `rate` if that is null, by a hash of the key and
  // first_row + i. The last word's spare bits are arbitrary, and `chances` needs slack.
  void (*draw)(uint64_t key, size_t first_row, size_t n_rows, float rate, const float* chances,
               uint64_t* bits);
};

}  // namespace hornbeam
