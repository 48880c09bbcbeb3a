// A Dataset row by row, for building histograms, and the place of each column in a histogram.
//
// A histogram has a cell for each way to cut a column, which holds the sums of the bins up to the
// cut. That is one cell fewer than the column has bins.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "data/dataset.h"

namespace hornbeam {

// Consecutive columns, whose cells are consecutive too.
struct ColumnRun {
  uint32_t begin;
  uint32_t end;
};

std::vector<ColumnRun> runs_of(std::vector<uint32_t> columns);

// Both are counted from the plane's first.
struct SparseEntry {
  uint32_t cell;
  uint32_t column;
};

// Some columns that one task handles together.
struct Plane {
  std::vector<uint32_t> slots;  // empty for sparse columns
  double updates_per_row = 0;   // the cost of an average row

  // With slots: [row][stride] codes of `width` bytes, and where each slot's bins start in a
  // scratch array of scratch_starts.back() sums.
  size_t width = 0;
  size_t stride = 0;
  Buffer<uint8_t> codes;
  std::vector<uint32_t> scratch_starts;

  // Sparse: the columns, and each row's entries. The common bin has no cell, and later bins move
  // down by one.
  std::vector<ColumnRun> runs;
  Buffer<size_t> row_offsets;
  Buffer<SparseEntry> entries;
  std::vector<uint32_t> columns_below_common;  // those whose common bin is not their first

  bool sparse() const { return slots.empty(); }
};

class Planes {
 public:
  static constexpr size_t kMostSlots = 32;
  // Byte slots are this far apart in scratch, so that equal bins don't collide in the cache.
  static constexpr size_t kByteSlotSpacing = Slot::kByteCodes + 8;

  explicit Planes(const Dataset& dataset);

  std::vector<Plane> planes;
  // Column c has cells [first_cell[c], first_cell[c + 1]). Any beyond its cuts hold all its bins.
  std::vector<size_t> first_cell;
  // Columns with too many bins for a histogram to pay. They have no cells.
  std::vector<uint32_t> loose_columns;
  // Roughly, the cost of reading the columns one by one, beside that of dense ones.
  double stored_share = 1;

  size_t n_cells() const { return first_cell.back(); }
  size_t n_cells(size_t column) const { return first_cell[column + 1] - first_cell[column]; }
  size_t n_cells(ColumnRun run) const { return first_cell[run.end] - first_cell[run.begin]; }

  bool holds(const Slot& slot) const { return slot.bundled() || n_cells(slot.columns[0]) > 0; }

 private:
  void add_dense(const Dataset& dataset, size_t width);
  void add_sparse(const Dataset& dataset);
};

}  // namespace hornbeam
