// Kernels for a block of rows on their way to and from the leaves.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

// Where rows left a crown: at tiers[row] * 256 + exits[row], or exits[row] if `tiers` is null.
// Both hold valid entries up to the next multiple of 16 rows.
struct Exits {
  const uint8_t* exits;
  const uint8_t* tiers;
  size_t n_rows;
};

struct BlockKernels {
  // These two run on to the next multiple of 16.
  void (*number_keys)(const float* values, size_t n, uint32_t* keys);
  void (*code_keys)(const float* values, size_t n, float unlisted, uint32_t* keys);

  // out[row] = table[keys[row]]
  void (*translate)(const uint8_t* table, const uint32_t* keys, size_t n_rows, uint8_t* out);

  // Fills nodes[row]. Unless `is_split` is null, lists the rows that it marks and counts them.
  size_t (*find_exits)(const Exits& exits, const uint32_t* exit_nodes, const uint8_t* is_split,
                       uint32_t* nodes, uint32_t* pending);

  // margins[row] += values[the row's exit]
  void (*add_exits)(const Exits& exits, const double* values, double* margins);

  // margins[row * row_step + k] += weight * values[leaves[row] * leaf_size + k]
  void (*add_leaves)(const double* values, size_t leaf_size, double weight, const uint32_t* leaves,
                     size_t n_rows, double* margins, size_t row_step);

  // Replaces the first tree's ranks in ranks[tree][row] by each row's weighted median.
  // `top_bit` is at least the highest bit of any rank.
  void (*median_ranks)(uint32_t* ranks, size_t n_rows, const int64_t* weights, size_t n_trees,
                       uint32_t top_bit);
};

}  // namespace hornbeam
