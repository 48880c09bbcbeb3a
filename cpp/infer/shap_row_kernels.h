// A pass of TreeSHAP for a single row, with a point in each lane. It works out each split's terms
// as it goes, which is quicker than fetching large tables for one row, and gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>

#include "infer/shap_kernels.h"

namespace hornbeam {

// A split on the current path. Each array has an entry for each point.
struct ShapLevel {
  double products[2][kPointsPerPass];  // by side; later the sums over the leaves below
  double credits[2][kPointsPerPass];
  double leaves_value[kPointsPerPass];
  double leaves_credit[kPointsPerPass];
  size_t own_case;
};

struct ShapRowPass {
  const ShapStep* steps;
  size_t n_steps;
  const ShapSplit* splits;  // in the order that the steps enter them
  const double* points;
  const double* weights;
  size_t n_points;

  const double* values;  // a node's is values[node * leaf_size]
  size_t leaf_size;
  double tree_weight;

  const uint64_t* keys;  // [slot]
  bool (*goes_right)(const void* walker, size_t node, uint32_t key);
  const void* walker;

  double* credits;    // [column], added to
  ShapLevel* levels;  // scratch: one above the root, and one for each depth
};

struct ShapRowKernels {
  void (*run)(const ShapRowPass& pass);
};

}  // namespace hornbeam
