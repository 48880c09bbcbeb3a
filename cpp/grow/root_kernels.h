#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

// Byte slots to be summed for several trees at once. Each tree has a vector lane.
struct RootBlock {
  static constexpr size_t kMostLanes = 4;  // wider cells overflow the cache, and gain nothing
  static constexpr size_t kSlotsAtOnce = 8;
  static constexpr size_t kMostRows = 4096;
  static constexpr size_t kCodes = 256;

  const int64_t* words[kMostLanes];  // packed, by row
  int64_t shifts[kMostLanes];
  const uint8_t* const* codes;  // by slot and row
  const uint32_t* n_codes;      // by slot
  size_t n_slots;
  size_t first_row;
  size_t n_rows;  // few enough for packed sums
};

struct RootKernels {
  size_t n_lanes;
  // Adds to `sums`, which is [slot][code][gradient, hessian][lane].
  void (*add_block)(const RootBlock& block, int64_t* scratch, int64_t* sums);

  // Scratch starts as 0.
  size_t scratch_size() const {
    return n_lanes * (RootBlock::kMostRows + RootBlock::kSlotsAtOnce * (RootBlock::kCodes + 1));
  }
};

}  // namespace hornbeam
