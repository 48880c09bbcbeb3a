// Finds the one column that is worth searching at a tiny node.
//
// Most nodes of a deep tree have a handful of rows, and putting each column's bins in order costs
// far more than summing them. Comparing all pairs of rows gives the same left sums in no order, so
// that many columns go through the scan together. The sums are exact, so the winner is the column
// that searching them one by one would choose.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "grow/direct_sums.h"
#include "grow/screen_kernels.h"

namespace hornbeam {

class ColumnScreen {
 public:
  explicit ColumnScreen(const TreeContext& context) : context_(context) {}

  // Those of `columns` that may hold the best split of the node that `direct` has loaded, if that
  // scores at least `bar`. Valid until the next call.
  std::span<const uint32_t> shortlist(const Node& node, const DirectSums& direct,
                                      std::span<const uint32_t> columns, double bar);

 private:
  bool pays(size_t n_rows, size_t n_columns) const;
  void list_terms(const Node& node, const DirectSums& direct);
  // Appends the column's bins, and again with missing values first if it has any.
  void add_blocks(uint32_t column, const DirectSums& direct);
  void sort_priorities();

  const TreeContext& context_;
  std::vector<uint32_t> priorities_;
  std::vector<uint32_t> shortlist_;
  std::vector<uint32_t> column_of_block_;
  std::vector<size_t> ends_;
  Buffer<Term> terms_;
  Buffer<uint32_t> bins_;
  Buffer<double> keys_;
  Buffer<double> sums_;
};

}  // namespace hornbeam
