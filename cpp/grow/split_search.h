#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "grow/node.h"
#include "grow/tree_context.h"

namespace hornbeam {

// A column's bins at a node, as running sums: cut j has the first j + 1 bins to its left. The last
// bin is what remains of the node's totals.
struct ColumnSums {
  const double* sums;  // [channel][stride]
  size_t stride;
  size_t n_cuts;
  const uint32_t* bins = nullptr;  // which n_cuts + 1 bins these are, unless they are all

  uint32_t bin(size_t index) const { return bins ? bins[index] : static_cast<uint32_t>(index); }
};

struct CategoryScratch {
  Buffer<uint32_t> indices;
  Buffer<uint32_t> order;
  Buffer<double> weights;
  Buffer<double> keys;
  Buffer<double> sums;
  Buffer<double> penalties;
};

// Improves `best` with the splits of whichever columns it is shown.
class SplitSearch {
 public:
  SplitSearch(const TreeContext& context, const Node& node, BestSplit& best,
              CategoryScratch& scratch)
      : context_(context),
        node_(node),
        sums_(node.sums()),
        ties_(context.tie_order(node)),
        best_(best),
        scratch_(scratch) {}

  void consider(uint32_t column, const ColumnSums& sums);
  // Columns of the node's histogram. Plain numeric ones go through the scan as one.
  void consider(ColumnRun run);
  ColumnSums in_histogram(uint32_t column) const;

 private:
  uint64_t priority(uint32_t column) const { return ties_.priority(column); }
  double weight_up_to(const ColumnSums& sums, size_t index) const {
    if (index == sums.n_cuts) return context_.statistics.weight_of(sums_.totals);
    return context_.statistics.weight_of(sums.sums + index, sums.stride);
  }
  double sum_in_bin(const ColumnSums& sums, size_t channel, size_t index) const {
    const double* running = sums.sums + channel * sums.stride;
    return (index == sums.n_cuts ? sums_.totals[channel] : running[index]) -
           (index == 0 ? 0 : running[index - 1]);
  }
  // Empty if the node has no missing value.
  Sums missing_sums(uint32_t column, const ColumnSums& sums) const;
  ScanResult scan(const Candidates& candidates) const {
    return context_.scanner.scan(context_.rule, sums_, candidates, best_.score);
  }
  // Makes a candidate the best split, with its sums on the left, if it is better.
  bool accept(uint32_t column, const Candidates& candidates, ScanResult result);
  void swap_sides() { best_.left.complement(sums_.totals); }
  void send_missing_to_heavier_side();

  void consider_numeric_run(ColumnRun run);
  void accept_cut(uint32_t column, const ColumnSums& sums, const Sums& missing, bool missing_left,
                  ScanResult result);
  void consider_missing_left(uint32_t column, const ColumnSums& sums, const Sums& missing);

  void consider_categories(uint32_t column, const ColumnSums& sums);
  void consider_single_categories(uint32_t column, const ColumnSums& sums, const Sums& missing);
  size_t key_categories(const ColumnSums& sums, size_t n_bins, bool many);
  const double* selection_penalties(size_t n_categories, size_t size);
  size_t most_telling_lane(const ColumnSums& sums, size_t n_bins) const;

  const TreeContext& context_;
  const Node& node_;
  NodeSums sums_;
  TieOrder ties_;
  BestSplit& best_;
  CategoryScratch& scratch_;
};

}  // namespace hornbeam
