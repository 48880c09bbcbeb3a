// Takes a vector of rows through a tree's crown, a level at a time, with a byte for each row.
//
// A row's state is the position of its split within the level. Once it has left the crown, the
// state is 255 less the number of its exit, which no position in a later level can equal. When a
// byte can't tell all of them apart, the exits so far are set aside and a new tier starts.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

constexpr size_t kCrownRows = 128;  // kernels run on to the next multiple of this
constexpr size_t kWidestLevel = 128;
constexpr size_t kNarrowestTable = 8;
constexpr size_t kExitsPerTier = 256;
constexpr size_t kColumnsPerGroup = 4;
constexpr uint8_t kMissingByte = 255;

// Four tables, by state, start at `tables`. The last is twice as long as the others.
//   source     2 * the split's position in the level's list of columns, + 1 if missing goes left
//   mask       with `byte` the row's value in that column,
//   threshold  the row goes right iff ((byte + source % 2) & mask) > threshold
//   next       the next state, at 2 * state + (1 if right)
struct CrownLevel {
  const uint8_t* tables;
  const uint32_t* columns;
  uint8_t table_size;  // a power of two
  uint8_t n_splits;
  uint8_t n_groups;  // of columns
  bool has_masks;
  bool starts_tier;
};

struct CrownBlock {
  const uint8_t* bytes;  // [column][row]
  size_t stride;
  size_t n_rows;
  uint8_t* states;
  uint8_t* exits;
  uint8_t* tiers;
};

struct CrownKernels {
  size_t vector_bytes;
  size_t lookup_bytes;  // the table that one instruction can search; 0 if there is none
  size_t most_planar_exits;

  // Fills block.exits, and block.tiers if a level starts a tier.
  void (*descend)(const CrownLevel* levels, size_t n_levels, const CrownBlock& block);

  // margins[row] += the value of exits[row]. Byte b of value i is planes[b * size + i], where
  // `size` is a power of two from 16 to most_planar_exits.
  void (*add_planar)(const uint8_t* planes, size_t size, const uint8_t* exits, size_t n_rows,
                     double* margins);

  // out[row] = table[bytes[row]], for a table of `size` bytes and slack.
  void (*translate)(const uint8_t* table, size_t size, const uint8_t* bytes, size_t n_rows,
                    uint8_t* out);
};

}  // namespace hornbeam
