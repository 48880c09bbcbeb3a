#pragma once

#include "base/collective.h"
#include "grow/column_sampler.h"
#include "grow/drawn_planes.h"
#include "grow/gain.h"
#include "grow/node.h"
#include "grow/options.h"
#include "grow/row_set.h"
#include "grow/statistics.h"

namespace hornbeam {

// Among splits of equal score, the column of lowest priority wins. Priorities count round the
// columns from `first`, in one direction or the other.
struct TieOrder {
  uint32_t first = 0;
  uint32_t step = 1;  // 1 or -1

  uint32_t priority(uint32_t column) const { return (column - first) * step; }
  uint32_t column(uint32_t priority) const { return priority * step + first; }
};

// What all the threads that grow one tree share.
struct TreeContext {
  TreeContext(const Dataset& table, GrowOptions grow_options, const Collective& workers);

  void draw_columns(Random random);
  // Sets the rule, once the statistics are ready.
  void set_units();

  // What a node would give as a leaf, in fixed-point units. For classes, that lane's share.
  double value(const Node& node, size_t lane) const;
  // The score that a split of this node has to reach.
  double bar(const Node& node) const;
  // Whether depth and weight allow a split, before the node's rows are known.
  bool may_split(const Node& node) const;
  bool is_pure(const Node& node, Buffer<uint32_t>& scratch) const;
  TieOrder tie_order(const Node& node) const {
    if (!options.shuffle_ties) return {};
    const Random random = node.random.child(UINT64_MAX);
    return {random.below(static_cast<uint32_t>(dataset.n_columns()), 0),
            random.below(2, 1) == 0 ? 1 : UINT32_MAX};
  }
  int direction(size_t column) const {
    return options.monotone_constraints.empty() ? 0 : options.monotone_constraints[column];
  }

  const Dataset& dataset;
  const Planes& planes;
  GrowOptions options;
  const Collective& collective;
  const ScanKernels& scanner;
  Statistics statistics;
  GainRule rule{};
  double value_unit = 1;
  double gain_unit = 1;
  // Those in histograms that are categorical, are constrained or have missing values.
  std::vector<uint32_t> special_columns;
  ColumnSampler sampler;
  DrawnPlanes drawn;  // with the columns of this tree
  RowPartitioner partitioner;
};

}  // namespace hornbeam
