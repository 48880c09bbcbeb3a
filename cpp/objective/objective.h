#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/collective.h"
#include "base/pair.h"
#include "data/weights.h"

namespace hornbeam {

// What is to be learned, borrowed from the caller.
struct Targets {
  size_t n_rows = 0;
  size_t n_labels = 1;
  std::span<const double> labels;  // [label][row]
  Weights weights;
  const Collective* collective = &Collective::local();

  // For ranking: query q has the rows at places query_offsets[q] to query_offsets[q + 1] of
  // query_rows, which is empty when rows are in that order already. A query is on one worker, and
  // its rows all have the same weight.
  std::span<const int64_t> query_offsets;
  std::span<const int64_t> query_rows;
  RowNumbers row_numbers;

  std::span<const double> column(size_t label) const {
    return labels.subspan(label * n_rows, n_rows);
  }
};

// A loss, bound to its targets.
class Objective {
 public:
  virtual ~Objective() = default;

  virtual size_t n_outputs() const = 0;

  // The margin that boosting starts from, for each output.
  virtual std::vector<double> intercept() const = 0;

  // What the booster multiplies each row's pairs by.
  virtual const Weights& weights() const = 0;

  // Fills pairs[output][row] from margins[output][row]. Hessians are not negative. `pairs` is a
  // Buffer, so it has slack at its end; `margins` has none.
  virtual PairTraits derivatives(std::span<const double> margins, size_t round,
                                 std::span<Pair> pairs) = 0;
};

}  // namespace hornbeam
