#pragma once

#include "base/collective.h"
#include "data/planes.h"
#include "grow/column_sampler.h"
#include "grow/gain.h"
#include "grow/node.h"
#include "grow/options.h"
#include "grow/row_set.h"
#include "grow/statistics.h"

namespace hornbeam {

// What all the threads that grow one tree share.
struct TreeContext {
  TreeContext(const Dataset& table, GrowOptions grow_options, const Collective& workers);

  // Sets the rule, once the statistics are ready.
  void set_units();

  // What a node would give as a leaf, in fixed-point units. For classes, that lane's share.
  double value(const Node& node, size_t lane) const;
  // The score that a split of this node has to reach.
  double bar(const Node& node) const;
  // Whether depth and weight allow a split, before the node's rows are known.
  bool may_split(const Node& node) const;
  bool is_pure(const Node& node, Buffer<uint32_t>& scratch) const;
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
  bool penalizes_sets = false;  // of categories
  ColumnSampler sampler;
  RowPartitioner partitioner;
};

}  // namespace hornbeam
