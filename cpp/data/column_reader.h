#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "base/collective.h"
#include "data/batches.h"
#include "data/sparse_columns.h"

namespace hornbeam {

// Some of a column's values, all from rows of positive weight. The visitor may overwrite them.
struct ColumnPiece {
  size_t index;  // among the columns asked for
  double* values;
  int64_t* weights;  // null when all are 1
  size_t size;
};

// Reads dense or sparse batches column by column, with their weights as integers.
class ColumnReader {
 public:
  ColumnReader(const Batches& batches, const Collective& collective);

  size_t n_columns() const { return n_columns_; }
  bool sparse() const { return any_sparse_; }
  // Whether a pass is cheap, since it fetches nothing and waits for no other worker.
  bool in_memory() const { return in_memory_; }
  // Whether an integer weight is a number of copies, and not a share of the largest weight.
  bool whole_weights() const { return whole_weights_; }

  // One pass over the ascending `columns`. Different columns are visited in parallel. The entries
  // that a sparse matrix leaves out come as a single value with their total weight.
  void read(std::span<const uint32_t> columns, Callback<const ColumnPiece&> visit);

 private:
  int64_t integer_weight(double weight) const;
  void read_dense(const Batch& batch, std::span<const uint32_t> columns,
                  Callback<const ColumnPiece&> visit) const;
  void read_sparse(const Batch& batch, std::span<const uint32_t> columns,
                   Callback<const ColumnPiece&> visit);

  const Batches& batches_;
  size_t n_columns_ = 0;
  bool any_sparse_ = false;
  bool in_memory_ = false;
  bool whole_weights_ = true;
  double largest_weight_ = 0;
  std::optional<SparseColumns> sparse_;
  int64_t sparse_weight_ = 0;
};

}  // namespace hornbeam
