// A stable sort by score, in linear time for any likely distribution of scores.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/sort_key.h"

namespace hornbeam {

struct Scored {
  uint64_t key;  // from descending_key
  int64_t payload;
};

// Ascending keys are descending scores.
inline uint64_t descending_key(double score) { return sort_key(-score); }

// Sorts by key, on the current team. `spare` is as large as `items`, and is overwritten.
void sort_scored(std::span<Scored> items, Scored* spare);

}  // namespace hornbeam
