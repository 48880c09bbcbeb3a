// A column's running sums straight from a node's rows, with only the bins that they occupy.
//
// The work depends on the rows and not on the number of bins. That suits small nodes, nodes that
// look at few columns, and columns with very many bins.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "grow/split_search.h"

namespace hornbeam {

class DirectSums {
 public:
  explicit DirectSums(const TreeContext& context);

  void load(const Node& node);
  // Valid until the next call.
  ColumnSums of(uint32_t column);

  // The loaded node's rows, and their values as Statistics::unpack gives them.
  std::span<const uint32_t> rows() const { return rows_; }
  const double* values() const { return values_.data(); }
  // Their bins in a column that is not sparse.
  void gather(uint32_t column, uint32_t* bins) const;

 private:
  // Where a slot's first row is in a plane of bytes, if it is in one.
  struct Place {
    const uint8_t* codes = nullptr;
    size_t stride = 0;
  };

  template <size_t Values>
  void add_rows(const uint32_t* bins);
  void add_row(size_t index, double* cell) const;
  size_t add_sparse(uint32_t column, uint32_t* bins);
  template <size_t AtOnce>
  void accumulate_bins(size_t first_channel, size_t n_occupied, double* sums);

  const TreeContext& context_;
  std::vector<Place> place_of_slot_;
  const Node* node_ = nullptr;
  std::span<const uint32_t> rows_;
  Buffer<uint32_t> listed_rows_;
  Buffer<double> values_;
  Buffer<uint32_t> first_channels_;
  Buffer<uint32_t> bins_;
  Buffer<double> cells_;  // [bin][channel]; all 0 between calls, as are the flags
  Buffer<uint8_t> flags_;
  Buffer<double> sums_;
};

}  // namespace hornbeam
