// DART (Rashmi and Gilad-Bachrach, 2015): each round fits the model with some of its trees left
// out, and then shares their weight with the new ones.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/random.h"
#include "boost/options.h"

namespace hornbeam {

struct Dropout {
  Dropout(std::span<const double> tree_weights, const BoostOptions& options, Random random);

  std::vector<size_t> trees;
  double dropped_factor = 1;  // on their weights, after the round
  double new_weight = 1;
};

}  // namespace hornbeam
