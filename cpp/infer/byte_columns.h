// The columns of bytes that the crowns test.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/ranker.h"
#include "infer/leaf_finder.h"

namespace hornbeam {

// A slot's rank among a run of the crowns' thresholds, or its key if it is categorical. A slot
// with more thresholds than a byte can count has several of these.
struct ByteColumn {
  std::span<const float> thresholds;
  Ranker ranker;
  uint8_t missing = 0;

  uint8_t rank(float value) const {
    const auto count = static_cast<uint8_t>(count_at_most(thresholds, value));
    return __builtin_isnan(value) ? missing : count;
  }
};

// A row goes right iff ((its byte in `column` + shift) & mask) > threshold.
struct ByteSplit {
  uint32_t column;
  uint8_t shift;
  uint8_t mask;
  uint8_t threshold;
};

class ByteColumns {
 public:
  // `chosen` is from plan_crowns.
  ByteColumns(const PackedForest& packed, std::span<const uint8_t> chosen);

  size_t size() const { return columns_.size(); }
  const ByteColumn& operator[](size_t column) const { return columns_[column]; }
  // A slot's columns are from first(slot) to first(slot + 1).
  size_t first(size_t slot) const { return firsts_[slot]; }

  ByteSplit number_test(const PackedForest& packed, size_t node) const;

 private:
  void gather_thresholds(const PackedForest& packed, std::span<const uint8_t> chosen);

  std::vector<std::vector<float>> thresholds_;  // [slot]
  std::vector<ByteColumn> columns_;
  std::vector<uint32_t> firsts_;
};

}  // namespace hornbeam
