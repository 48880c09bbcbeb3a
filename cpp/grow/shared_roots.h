// The root histograms of a round's trees, from one pass over the table.
//
// Every root has all the rows, so a row goes to the same cell in each of them, and one vector
// addition serves several trees. Below the root their rows differ.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "data/dataset.h"
#include "grow/statistics.h"

namespace hornbeam {

class SharedRoots {
 public:
  // `share` is the part of the table that one tree draws.
  static bool pay(const Dataset& dataset, size_t n_trees, double share);

  // For trees of one output each, in one process, with no row of weight 0.
  void prepare(const Dataset& dataset, const GrowOptions& options,
               std::span<const TrainingRows> trees);
  // For Grower::grow, which may take its contents.
  Statistics& statistics(size_t tree) { return statistics_[tree]; }

 private:
  struct Scratch {
    Buffer<int64_t> block;
    Buffer<int64_t> sums;
  };

  void fill(const Dataset& dataset, std::span<const size_t> trees, std::span<const Slot> slots,
            Scratch& scratch);

  std::vector<Statistics> statistics_;
  std::vector<Buffer<double>> histograms_;
  Buffer<uint64_t> every_row_;
  std::vector<Scratch> scratch_;  // by thread
};

}  // namespace hornbeam
