// One tree's crown, as the tables that the kernels read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "infer/byte_columns.h"
#include "infer/crown_kernels.h"
#include "infer/leaf_finder.h"

namespace hornbeam {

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
  bool has_pages = false;

  // By exit. Leaves come first; exits at splits start a page, and have the value -0, which adds
  // nothing.
  std::vector<uint32_t> exit_nodes;
  std::vector<double> exit_values;  // [exit][leaf_size]: weight * value
  std::vector<uint8_t> planes;      // the same for add_planar, if there are few enough
  size_t plane_size = 0;
  uint8_t first_open_page = 0;
  uint32_t steps_below = 0;  // a guess at the walk from an exit; 0 if all are leaves

  // What `levels` points into.
  std::vector<uint8_t> tables;
  std::vector<uint32_t> columns;
};

// `chosen` is from plan_crowns.
Crown build_crown(const PackedForest& packed, std::span<const uint8_t> chosen,
                  const ByteColumns& bytes, size_t tree);

}  // namespace hornbeam
