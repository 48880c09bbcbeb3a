#pragma once

#include <functional>
#include <span>

#include "base/parallel.h"
#include "data/matrix.h"

namespace hornbeam {

struct Batch {
  const Matrix& matrix;
  std::span<const double> weights;  // empty when every weight is 1
};

// Rows that can be read several times, a batch at a time. Each call visits every batch in order.
using Batches = std::function<void(Callback<const Batch&>)>;

inline Batches one_batch(const Matrix& matrix, std::span<const double> weights = {}) {
  return [&matrix, weights](Callback<const Batch&> visit) { visit({matrix, weights}); };
}

}  // namespace hornbeam
