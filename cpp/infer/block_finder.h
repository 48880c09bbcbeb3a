#pragma once

#include <cstddef>
#include <cstdint>

#include "base/buffer.h"
#include "infer/block_kernels.h"
#include "infer/crowns.h"
#include "infer/leaf_finder.h"

namespace hornbeam {

// For large batches: a block of rows goes through one tree at a time, first through its crown and
// then, for the rows that are not yet at a leaf, by the Walker.
class BlockFinder final : public LeafFinder {
 public:
  // The rows in a block that suit the caches, given what else each row needs there.
  static size_t best_rows(const PackedForest& packed, const Crowns& crowns, size_t bytes_per_row);

  BlockFinder(const PackedForest& packed, const Crowns& crowns, const Matrix& matrix,
              size_t most_rows);

  void load(size_t first_row, size_t n_rows) override;
  Grid<double> margins() override;
  void add(size_t first_tree, size_t end_tree) override;
  void find(size_t first_tree, size_t end_tree, Grid<uint32_t> leaves) override;

 private:
  void load_dense(size_t first_row);
  void load_sparse(size_t first_row);
  Exits descend(const Crown& crown);
  // Fills leaves_ for the rows whose exit is a split, and lists them in open_rows_.
  size_t walk_on(const Crown& crown, const Exits& exits);
  void add_tree(size_t tree);

  const PackedForest& packed_;
  const Crowns& crowns_;
  const Matrix& matrix_;
  const BlockKernels& block_kernel_;
  const CrownKernels& crown_kernel_;
  size_t stride_;
  size_t n_rows_ = 0;

  Buffer<float> floats_;
  Buffer<double> doubles_;
  Buffer<uint8_t> bytes_;  // [column][row]
  Buffer<uint32_t> keys_;  // [slot][row]
  Buffer<uint8_t> states_;
  Buffer<uint8_t> pages_;
  Buffer<uint32_t> leaves_;
  Buffer<uint32_t> open_rows_;
  Buffer<uint32_t> walk_nodes_;
  Buffer<uint32_t> walk_rows_;
  Buffer<double> margins_;
};

}  // namespace hornbeam
