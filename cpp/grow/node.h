#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/random.h"
#include "grow/pool.h"
#include "grow/row_set.h"
#include "grow/scan_kernels.h"
#include "grow/sums.h"

namespace hornbeam {

struct Split {
  static constexpr uint32_t kNoColumn = UINT32_MAX;

  // Until one is found, the score to reach.
  double score = 0;
  uint64_t priority = UINT64_MAX;  // among equal scores, the lowest wins
  uint32_t column = kNoColumn;
  // The node has no row in bins [n_left, first_right). n_left is 0 if only missing values go left.
  uint32_t n_left = 0;
  uint32_t first_right = 0;
  bool missing_left = false;
  bool saw_missing = false;
  std::vector<int32_t> categories_right;

  bool found() const { return column != kNoColumn; }
  bool beaten_by(double other_score, uint64_t other_priority) const {
    return other_score > score || (other_score == score && other_priority < priority);
  }
  BinRule rule() const { return {column, n_left, missing_left, categories_right}; }
};

// The best split of a search so far.
struct BestSplit : Split {
  Sums left;
};

// A node of a tree that is growing. Its sums are in a NodeStore.
struct Node {
  const Node* parent = nullptr;
  Node* children[2] = {};
  size_t depth = 0;
  Random random;  // depends on the path from the root, and not on the order of growth
  std::span<double> totals;
  double* bounds = nullptr;  // [lane][lower, upper], under monotone constraints
  double score = 0;
  Split split;
  double* left_totals = nullptr;  // of the split

  // During its search: the channels, less those of classes that it doesn't have.
  std::span<const uint32_t> channels;

  // Held only while its children may need them.
  RowSet rows;
  Pool<double>::Loan histogram;
  bool direct = false;  // searched without a histogram, as its descendants will be

  NodeSums sums() const { return {totals.data(), bounds, channels.data(), channels.size()}; }
  double gain() const { return split.score - score; }
};

}  // namespace hornbeam
