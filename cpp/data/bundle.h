// Packs columns into one byte wherever few combinations of their bins occur, as with one-hot
// columns. A histogram then needs one update for all of them, and no information is lost.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/dataset.h"

namespace hornbeam {

struct Bundle {
  Slot slot;
  std::vector<uint8_t> common_bins;  // each member's commonest bin, roughly
};

bool worth_bundling(size_t n_value_bins, size_t n_rows);

// Takes byte slots of one column each. A bundle overwrites the codes of its first member.
std::vector<Bundle> make_bundles(std::span<const Slot> slots, size_t n_rows);

}  // namespace hornbeam
