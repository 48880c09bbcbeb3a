#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "grow/column_screen.h"
#include "grow/direct_sums.h"
#include "grow/histogram.h"
#include "grow/node.h"
#include "grow/pool.h"
#include "grow/split_search.h"
#include "grow/tree_context.h"

namespace hornbeam {

// Nodes and their sums, which stay where they are, in memory that is kept from tree to tree.
class NodeStore {
 public:
  Node& add() {
    if (size_ == blocks_.size() * kBlockNodes)
      blocks_.push_back(std::make_unique<Node[]>(kBlockNodes));
    return at(size_++) = Node();
  }

  std::span<double> keep(std::span<const double> sums) {
    if (sums.size() > room_.size()) {
      if (n_sum_blocks_ == sum_blocks_.size()) sum_blocks_.emplace_back();
      const size_t size = std::max(kBlockSums, kBlockNodes * sums.size());
      room_ = {sum_blocks_[n_sum_blocks_++].reserve(size), size};
    }
    const std::span<double> kept = room_.first(sums.size());
    room_ = room_.subspan(sums.size());
    std::ranges::copy(sums, kept.begin());
    return kept;
  }

  void clear() {
    n_sum_blocks_ = 0;
    room_ = {};
    for (; size_ > 0; --size_) {
      at(size_ - 1).rows.bits.reset();
      at(size_ - 1).histogram.reset();
    }
  }

 private:
  static constexpr size_t kBlockNodes = 64;
  static constexpr size_t kBlockSums = 2048;

  Node& at(size_t index) { return blocks_[index / kBlockNodes][index % kBlockNodes]; }

  std::vector<std::unique_ptr<Node[]>> blocks_;
  size_t size_ = 0;
  std::vector<Buffer<double>> sum_blocks_;
  size_t n_sum_blocks_ = 0;
  std::span<double> room_;
};

// One thread's memory for growing trees.
struct alignas(64) Workspace {
  explicit Workspace(const TreeContext& context)
      : builder(context.dataset, context.statistics), direct(context), screen(context) {}

  Pool<double> histograms;
  Pool<uint64_t> row_bits;
  // These hold loans from any thread's pools, so all are cleared before any pool goes.
  NodeStore nodes;
  HistogramBuilder builder;
  DirectSums direct;
  ColumnScreen screen;
  CategoryScratch categories;
  Buffer<uint32_t> rows;
};

}  // namespace hornbeam
