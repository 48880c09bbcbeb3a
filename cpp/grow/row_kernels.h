// Kernels that send rows left or right by a byte each, and keep sets of rows as bits or as lists.
// They read and write whole vectors, so every array needs slack at its end.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

// A code goes left iff uint8_t(code + shift) <= last_left or, by_set, iff its bit is set.
struct ByteTest {
  bool by_set;
  uint8_t shift;
  uint8_t last_left;
  uint8_t left_codes[32];
};

struct RowKernels {
  // Moves the rows that go left from `rows` to `left`, and returns how many those are.
  size_t (*split_bits)(const uint8_t* codes, const ByteTest& test, size_t n_words, uint64_t* rows,
                       uint64_t* left);
  // codes[i] belongs to rows[i]. Order is kept. Returns how many went left.
  size_t (*split_list)(const uint8_t* codes, const ByteTest& test, const uint32_t* rows,
                       size_t n_rows, uint32_t* left, uint32_t* right);
  // Lists the set bits from word `next` on, until `end` or until another word might exceed
  // `capacity`. Advances `next`, and returns the count. `few` says that most bits are clear.
  size_t (*list_bits)(const uint64_t* words, size_t& next, size_t end, bool few, size_t capacity,
                      uint32_t* rows);
  // Rows labelled `from` that go right are labelled `to`.
  void (*relabel)(const uint8_t* codes, const ByteTest& test, size_t n_rows, uint8_t from,
                  uint8_t to, uint8_t* labels);
  // Sets the bits of the rows that have the label.
  void (*find_label)(const uint8_t* labels, size_t n_rows, uint8_t label, uint64_t* bits);
  // Lists the flags that are 0xff, and clears them.
  size_t (*take_flags)(uint8_t* flags, size_t n_flags, uint32_t* places);
};

}  // namespace hornbeam
