#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/collective.h"
#include "base/random.h"
#include "data/dataset.h"
#include "grow/options.h"
#include "grow/training_rows.h"
#include "model/tree.h"

namespace hornbeam {

class Statistics;

// Grows the trees of every family. It uses the current team, so several growers can also run side
// by side as tasks. Its buffers are kept from tree to tree.
class Grower {
 public:
  Grower(const Dataset& dataset, const GrowOptions& options,
         const Collective& collective = Collective::local());
  ~Grower();

  // It takes the contents of `prepared`, if the rows' statistics are there already.
  Tree grow(const TrainingRows& rows, Random random, Statistics* prepared = nullptr);

  // The leaf that each row of the dataset falls in, in the bag or not.
  void find_leaves(const Tree& tree, std::span<uint32_t> leaf_of_row);

  // The same for the tree just grown, but only for the rows that it learned from, which is much
  // quicker for a deep tree. It needs keep_leaf_rows, and leaves the other rows' entries alone.
  void find_bag_leaves(std::span<uint32_t> leaf_of_row);

  // For each node of the tree just grown: whether any of its rows lacked the split's column. If
  // none did, missing values go to the child with the greater cover.
  const std::vector<bool>& saw_missing() const;

 private:
  class Schedule;
  std::unique_ptr<Schedule> schedule_;
};

}  // namespace hornbeam
