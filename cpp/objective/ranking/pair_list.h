// Pairs of one query that are picked one by one, and worked out a batch at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/buffer.h"
#include "base/parallel.h"
#include "objective/ranking/rank_kernels.h"

namespace hornbeam {

// The arrays that the kernels read and write, for some number of rows.
class RankArrays {
 public:
  void reserve(size_t n) {
    // The kernels' last vectors reach into the padding, which must hold ordinary numbers.
    if (n + kPadding <= stride_) return;
    stride_ = round_up(n + kPadding, kPadding);
    values_ = Buffer<float>(12 * stride_, 0);
  }

  void set(size_t index, float score, float relevance, float discount, float standing) {
    *column(0, index) = score;
    *column(1, index) = relevance;
    *column(2, index) = discount;
    *column(3, index) = standing;
  }
  void set_bias(size_t index, float click_factor, float skip_factor) {
    *column(4, index) = click_factor;
    *column(5, index) = skip_factor;
  }
  RankedRows rows() { return {column(0), column(1), column(2), column(3), column(4), column(5)}; }
  RankSums sums() { return {column(6), column(7), column(8), column(9), column(10)}; }
  float* scratch() { return column(11); }

 private:
  static constexpr size_t kPadding = 16;

  float* column(size_t which, size_t index = 0) { return &values_[which * stride_ + index]; }

  size_t stride_ = 0;
  Buffer<float> values_;
};

class PairList {
 public:
  // What a query's pairs refer to, and where their sums go.
  struct Context {
    const PairKernels* kernels;
    bool divide_by_gap;
    bool unbiased;
    RankedRows rows;
    RankSums sums;
  };

  // Sets the sums of the query's `n` rows to 0.
  void start(const Context& context, size_t n);

  void add(size_t rank, size_t other_rank) {
    ranks_[0][size_] = static_cast<uint32_t>(rank);
    ranks_[1][size_] = static_cast<uint32_t>(other_rank);
    size_ += context_.rows.relevance[rank] != context_.rows.relevance[other_rank] ? 1 : 0;
    if (size_ < kBatch) return;
    flush();
    check_interrupt();
  }

  void flush();

 private:
  static constexpr size_t kBatch = 512;

  Context context_{};
  size_t size_ = 0;
  uint32_t ranks_[2][kBatch] = {};
  RankArrays sides_[2];
};

}  // namespace hornbeam
