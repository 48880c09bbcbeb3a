#pragma once

#include <memory>
#include <vector>

#include "grow/column_screen.h"
#include "grow/direct_sums.h"
#include "grow/histogram.h"
#include "grow/node.h"
#include "grow/pool.h"
#include "grow/split_search.h"
#include "grow/tree_context.h"

namespace hornbeam {

// Nodes that stay where they are, in memory that is kept from tree to tree.
class NodeStore {
 public:
  Node& add() {
    if (size_ == blocks_.size() * kBlockNodes)
      blocks_.push_back(std::make_unique<Node[]>(kBlockNodes));
    return at(size_++) = Node();
  }

  void clear() {
    for (; size_ > 0; --size_) {
      at(size_ - 1).rows.bits.reset();
      at(size_ - 1).histogram.reset();
    }
  }

 private:
  static constexpr size_t kBlockNodes = 64;

  Node& at(size_t index) { return blocks_[index / kBlockNodes][index % kBlockNodes]; }

  std::vector<std::unique_ptr<Node[]>> blocks_;
  size_t size_ = 0;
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
