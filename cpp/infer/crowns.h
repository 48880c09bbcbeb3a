#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "infer/byte_columns.h"
#include "infer/crown.h"
#include "infer/leaf_finder.h"

namespace hornbeam {

// What a BlockFinder needs beyond the PackedForest.
class Crowns {
 public:
  explicit Crowns(const PackedForest& packed);

  ByteColumns bytes;
  std::vector<Crown> trees;
  size_t most_set_columns = 0;
  // [slot]: whether a walk below a crown reads it, or a set that is too wide for a byte.
  std::vector<uint8_t> needs_keys;
  size_t n_key_columns = 0;

 private:
  Crowns(const PackedForest& packed, std::span<const uint8_t> chosen);
};

}  // namespace hornbeam
