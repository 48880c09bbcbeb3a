#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "base/collective.h"
#include "base/pair.h"
#include "base/random.h"
#include "data/dataset.h"
#include "data/weights.h"
#include "grow/options.h"
#include "model/tree.h"

namespace hornbeam {

// What a family hands to the grower for one tree.
struct TrainingRows {
  // [output][row], part of a Buffer. Overwritten: they are turned to fixed point in place.
  // For gini and entropy there is one output, and `gradient` is a factor on the row's weight.
  std::span<Pair> pairs;
  size_t n_outputs = 1;
  PairTraits traits;
  Weights weights;
  // Bit row % 64 of word row / 64 is set for the rows to learn from; empty means all.
  // Rows of weight 0 are always left out.
  std::span<const uint64_t> bag;
  // For gini and entropy.
  std::span<const int32_t> classes;
  size_t n_classes = 0;
};

// Grows the trees of every family. It uses the current team, so several growers can also run side
// by side as tasks. Its buffers are kept from tree to tree.
class Grower {
 public:
  Grower(const Dataset& dataset, const GrowOptions& options,
         const Collective& collective = Collective::local());
  ~Grower();

  Tree grow(const TrainingRows& rows, Random random);

  // For the tree just grown: the leaf that each row of the dataset falls in, in the bag or not.
  void find_leaves(const Tree& tree, std::span<uint32_t> leaf_of_row);
};

}  // namespace hornbeam
