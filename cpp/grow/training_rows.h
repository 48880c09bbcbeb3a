#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/pair.h"
#include "data/weights.h"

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

}  // namespace hornbeam
