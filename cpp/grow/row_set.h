// The rows of a node, in ascending order.
//
// A large node keeps a bit for every row of the table, so that one comparison splits 64 rows with
// nothing gathered or moved. That takes the same time whatever the node's size, so a small node
// keeps a list instead.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "grow/pool.h"
#include "grow/row_test.h"
#include "grow/training_rows.h"

namespace hornbeam {

struct RowSet {
  Pool<uint64_t>::Loan bits;
  uint32_t* list = nullptr;
  size_t size = 0;
};

// One of n_parts equal stretches of a set.
struct RowPart {
  size_t index = 0;
  size_t n_parts = 1;
};

// Reads a set as lists of at most `capacity` rows, which is 64 or more. They have slack at the end.
class RowReader {
 public:
  RowReader(const RowSet& rows, size_t n_table_rows, RowPart part, size_t capacity,
            Buffer<uint32_t>& scratch);
  // Empty at the end.
  std::span<const uint32_t> next();

 private:
  const RowSet& rows_;
  size_t capacity_;
  bool few_;
  size_t next_ = 0;
  size_t end_ = 0;
  uint32_t* scratch_ = nullptr;
};

class RowPartitioner {
 public:
  // A set becomes a list when it has less than one row in `thinnest_bits`.
  RowPartitioner(size_t n_rows, size_t thinnest_bits);

  size_t n_words() const { return divide_up(n_rows_, 64); }
  // The threads that can share the splitting of one set of bits.
  size_t n_stretches() const { return divide_up(n_rows_, kStretchRows); }
  // Ends the life of the last tree's sets.
  RowSet start_tree(const TrainingRows& rows, Pool<uint64_t>& pool);
  // Returns the rows that go left, and leaves the others. Different sets may be split at once.
  RowSet take_left(RowSet& rows, const RowTest& test, Pool<uint64_t>& pool,
                   Buffer<uint32_t>& scratch) const;
  void list_if_thin(RowSet& rows, Buffer<uint32_t>& scratch);

 private:
  static constexpr size_t kStretchRows = 32 * RowTest::kBlockRows;

  size_t n_rows_;
  size_t thinnest_bits_;
  // The sets that become lists have no row in common, and their children stay in their place.
  Buffer<uint32_t> lists_;
  std::atomic<size_t> n_listed_ = 0;
};

}  // namespace hornbeam
