#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/dataset.h"
#include "grow/row_kernels.h"

namespace hornbeam {

// A split in terms of a column's bins.
struct BinRule {
  uint32_t column = 0;
  uint32_t n_left = 0;  // of a numeric column's bins
  bool missing_left = false;
  std::span<const int32_t> categories_right;
};

// One slot's bytes: row r has codes[r * stride].
struct StridedCodes {
  const uint8_t* codes = nullptr;
  size_t stride = 0;
};

// A BinRule made ready for the kernels. However its column is stored, it gives a byte for each row
// and a test on that byte.
class RowTest {
 public:
  static constexpr size_t kBlockRows = 4096;
  // Room for a block's bytes.
  struct alignas(64) Scratch {
    uint8_t bytes[kBlockRows + 64];
  };

  RowTest(const Dataset& dataset, const BinRule& rule);

  // Another copy of the column's slot, if not null, that is more likely to be in the cache.
  void read_lists_from(StridedCodes copy) {
    if (copy.codes != nullptr) for_lists_ = copy;
  }

  const ByteTest& test() const { return test_; }
  // Whether each row's byte costs a lookup, so that it pays to say which are wanted.
  bool looks_up() const { return codes_ == nullptr && !left_bins_.empty(); }
  // For at most kBlockRows rows. If looks_up(), `wanted` has a bit for each.
  const uint8_t* bytes(size_t first_row, size_t n_rows, const uint64_t* wanted,
                       Scratch& scratch) const;
  const uint8_t* bytes(std::span<const uint32_t> rows, Scratch& scratch) const;

  bool goes_left(uint32_t row) const {
    if (codes_ == nullptr) return bin_goes_left(dataset_->bin(row, column_));
    const uint8_t code = codes_[row];
    if (test_.by_set) return ((test_.left_codes[code / 8] >> (code % 8)) & 1) != 0;
    return static_cast<uint8_t>(code + test_.shift) <= test_.last_left;
  }

 private:
  bool bin_goes_left(uint32_t bin) const {
    if (!left_bins_.empty()) return left_bins_[bin];
    return (bin < n_left_) | (bin == missing_going_left_);
  }

  const Dataset* dataset_;
  const uint8_t* codes_ = nullptr;  // unless the column is wide or sparse
  StridedCodes for_lists_;
  ByteTest test_{};
  uint32_t column_;
  uint32_t n_left_;
  uint32_t missing_going_left_;
  std::vector<bool> left_bins_;  // for categories
};

}  // namespace hornbeam
