// The one split scan: finds the best of a row of candidates, each given by its left side's sums.
#pragma once

#include <cstddef>
#include <cstdint>

#include "grow/gain.h"

namespace hornbeam {

struct Candidates {
  const double* sums;  // [channel][stride], with slack
  size_t stride;
  size_t size;
  const double* extra = nullptr;      // [channel], added to every left side
  int direction = 0;                  // 1 if the right child's value may not be lower; -1, higher
  const double* penalties = nullptr;  // taken from each score; not negative
};

struct NodeSums {
  const double* totals;  // [channel]
  const double* bounds;  // [lane][lower, upper] on values, or null
  // Ascending. A class that is not listed has no weight, and its candidates' sums are not read.
  const uint32_t* channels;
  size_t n_channels;
};

struct ScanResult {
  static constexpr size_t kNone = ~size_t{0};

  size_t index;
  double score;
};

struct ScanKernels {
  // The first candidate with the highest score, if that is at least `bar`. A candidate's score
  // is the sum of its two sides'.
  ScanResult (*scan)(const GainRule& rule, const NodeSums& node, const Candidates& candidates,
                     double bar);
  double (*score)(const GainRule& rule, const NodeSums& node);
};

}  // namespace hornbeam
