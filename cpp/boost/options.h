#pragma once

#include <cstddef>
#include <cstdint>

#include "grow/options.h"

namespace hornbeam {

struct BoostOptions : GrowOptions {
  double learning_rate = 0.3;
  uint64_t seed = 0;
  double subsample = 1;
  bool gradient_based_sampling = false;
  size_t num_parallel_tree = 1;
  bool vector_leaves = false;  // one tree for all the outputs
  // If not 0, each tree sees at most this many bins in a column, of equal hessian.
  size_t resketch_bins = 0;

  // DART: each round leaves some earlier trees out.
  double rate_drop = 0;
  double skip_drop = 0;
  bool one_drop = false;
  bool weighted_drop = false;
  bool normalize_forest = false;
};

}  // namespace hornbeam
