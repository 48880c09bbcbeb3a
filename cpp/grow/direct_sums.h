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
#include "grow/row_test.h"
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
  // Where in the node's channels a row's values start.
  size_t first_place(size_t index) const { return by_class_ ? class_places_[index] : 0; }
  // Their bins in a column that is not sparse.
  void gather(uint32_t column, uint32_t* bins) const;
  // The column's slot in a plane, if that is the better copy for a node of so many rows.
  StridedCodes place(uint32_t column, size_t n_rows) const;

 private:
  template <size_t Values>
  void add_rows(const uint32_t* bins);
  void add_row(size_t index, double* cell) const;
  size_t add_sparse(uint32_t column, uint32_t* bins);
  size_t list_occupied(size_t n_bins, size_t n_added);
  void accumulate_two(size_t n_occupied, double* sums, size_t stride);

  const TreeContext& context_;
  std::vector<StridedCodes> place_of_slot_;
  const Node* node_ = nullptr;
  bool by_class_ = false;
  size_t cell_size_ = 0;
  std::span<const uint32_t> rows_;
  Buffer<uint32_t> listed_rows_;
  Buffer<double> values_;
  Buffer<uint32_t> place_of_class_;
  Buffer<uint32_t> class_places_;
  Buffer<uint32_t> bins_;
  // [bin][cell_size_], in the order of the node's channels. All 0 between calls, as are the flags.
  Buffer<double> cells_;
  Buffer<uint8_t> flags_;
  Buffer<double> sums_;
  size_t cleared_stride_ = 0;  // at which sums_ has 0 for the classes that the node lacks
};

}  // namespace hornbeam
