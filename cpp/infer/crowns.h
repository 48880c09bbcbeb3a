// The tables that the crown kernels read, and the columns of bytes that they need.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/ranker.h"
#include "infer/crown_kernels.h"
#include "infer/crown_plan.h"
#include "infer/leaf_finder.h"

namespace hornbeam {

// A slot's rank among a run of the crowns' thresholds, or its key if it is categorical. A slot
// with more thresholds than a byte can count has several of these.
struct ByteColumn {
  std::vector<float> thresholds;
  Ranker ranker;
  uint8_t missing = kMissingByte;

  uint8_t rank(float value) const {
    const auto count = static_cast<uint8_t>(count_at_most<float>(thresholds, value));
    return __builtin_isnan(value) ? missing : count;
  }
};

// The answers of up to eight categorical splits, a bit each, looked up by a slot's key just before
// their tree needs them. A tree's set columns follow the byte columns.
struct SetColumn {
  uint32_t slot = 0;
  uint32_t n_splits = 0;
  std::vector<uint8_t> table;
};

struct Crown {
  std::vector<CrownLevel> levels;
  std::vector<SetColumn> sets;
  bool has_tiers = false;

  // By tier * kExitsPerTier + exit. An exit that is not a leaf has the value -0, which adds
  // nothing.
  std::vector<uint32_t> exit_nodes;
  std::vector<uint8_t> exit_is_split;
  std::vector<double> exit_values;  // weight * value, unless leaves are vectors
  std::vector<uint8_t> planes;      // the same for add_planar, if there are few enough
  size_t plane_size = 0;
  uint32_t steps_below = 0;  // a guess at the walk from an exit; 0 if all are leaves

  // What `levels` points into.
  std::vector<uint8_t> tables;
  std::vector<uint32_t> columns;
};

struct Crowns {
  explicit Crowns(const PackedForest& packed);

  std::vector<Crown> trees;
  std::vector<ByteColumn> byte_columns;
  std::vector<uint32_t> first_byte_column;  // [slot], and the total
  size_t most_set_columns = 0;
  std::vector<uint8_t> needs_keys;  // [slot]
  size_t n_key_columns = 0;
};

}  // namespace hornbeam
