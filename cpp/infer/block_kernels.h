// Kernels for a block of rows on their way to and from the leaves.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

// Where rows left a crown: at pages[row] * 256 + states[row], or states[row] if `pages` is null.
// Both hold valid entries up to the next multiple of 64 rows.
struct Exits {
  const uint8_t* states;
  const uint8_t* pages;
  size_t n_rows;
};

struct LeafSums {
  const double* values;
  size_t leaf_size;
  double* margins;
  size_t row_step;
};

struct BlockKernels {
  // These two run on to the next multiple of 16.
  void (*number_keys)(const float* values, size_t n, uint32_t* keys);
  void (*code_keys)(const float* values, size_t n, float unlisted, uint32_t* keys);

  // out[row] = table[keys[row]]
  void (*translate)(const uint8_t* table, const uint32_t* keys, size_t n_rows, uint8_t* out);

  // nodes[row] = exit_nodes[the row's exit]
  void (*find_exits)(const Exits& exits, const uint32_t* exit_nodes, uint32_t* nodes);

  // Lists the rows whose page is at least `first_page`, and counts them. `rows` needs slack.
  size_t (*list_rows)(const Exits& exits, uint8_t first_page, uint32_t* rows);

  // margins[row * row_step + k] += values[the row's exit * leaf_size + k]
  void (*add_exits)(const Exits& exits, const LeafSums& sums);

  // The same with weight * values[leaves[row] * leaf_size + k], for the n rows listed.
  void (*add_leaves)(const uint32_t* leaves, const uint32_t* rows, size_t n, double weight,
                     const LeafSums& sums);

  // Replaces the first tree's ranks in ranks[tree][row] by each row's weighted median.
  // `top_bit` is at least the highest bit of any rank.
  void (*median_ranks)(uint32_t* ranks, size_t n_rows, const int64_t* weights, size_t n_trees,
                       uint32_t top_bit);
};

}  // namespace hornbeam
