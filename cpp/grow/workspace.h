#pragma once

#include <deque>

#include "grow/direct_sums.h"
#include "grow/histogram.h"
#include "grow/node.h"
#include "grow/pool.h"
#include "grow/split_search.h"
#include "grow/tree_context.h"

namespace hornbeam {

// One thread's memory for growing trees.
struct alignas(64) Workspace {
  explicit Workspace(const TreeContext& context)
      : builder(context.dataset, context.statistics), direct(context) {}

  Pool<double> histograms;
  Pool<uint64_t> row_bits;
  // These hold loans from any thread's pools, so all are cleared before any pool goes.
  std::deque<Node> nodes;
  HistogramBuilder builder;
  DirectSums direct;
  CategoryScratch categories;
  Buffer<uint32_t> rows;
};

}  // namespace hornbeam
