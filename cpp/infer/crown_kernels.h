// Takes a vector of rows through a tree's crown, a level at a time, with a byte for each row.
//
// A row's state is the position of its split within the level. In a crown with at most 256 exits, a
// row that has left has the state 255 less the number of its exit, which no position in a later
// level can equal. A larger crown is cut into pages, and a second byte says which one a row is on.
// Pages of splits count down from 255, and exit number e is position e % 256 of page e / 256.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

constexpr size_t kCrownRows = 128;  // kernels run on to the next multiple of this
constexpr size_t kSplitsPerPage = 128;
constexpr size_t kExitsPerPage = 256;
constexpr size_t kMostPages = 256;
constexpr size_t kNarrowestTable = 8;
constexpr size_t kColumnsPerGroup = 4;
constexpr uint8_t kMissingByte = 255;

// A level, or a page of one. Its tables follow one another, each `table_size` long:
//   source     2 * the split's position in `columns`, + 1 if missing goes left
//   mask       with `byte` the row's value in that column,
//   threshold  the row goes right iff ((byte + source % 2) & mask) > threshold
// and then, twice as long and by 2 * state + (1 if right), the next state and the next page.
struct CrownLevel {
  enum class Kind : uint8_t {
    full,  // every row is here, and its next state is 2 * state + (1 if right)
    partial,
    page,
  };

  const uint8_t* tables;
  const uint32_t* columns;
  Kind kind;
  uint8_t table_size;  // a power of two
  uint8_t n_splits;
  uint8_t n_groups;  // of columns
  bool has_masks;
};

struct CrownBlock {
  const uint8_t* bytes;  // [column][row]
  size_t stride;
  size_t n_rows;
  uint8_t* states;
  uint8_t* pages;
};

struct CrownKernels {
  size_t vector_bytes;
  size_t lookup_bytes;  // the table that one instruction can search; 0 if there is none
  size_t most_planar_exits;

  // Leaves each row's exit in block.states, and in block.pages too if the crown has pages.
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
