#pragma once

#include <algorithm>
#include <vector>

#include "base/buffer.h"
#include "base/exact_sum.h"
#include "objective/objective.h"

namespace hornbeam {

// The global, weighted mean of values that are worked out a block of rows at a time.
class RowMean {
 public:
  explicit RowMean(const Targets& targets)
      : targets_(targets),
        total_weight_(total_weight(targets.n_rows, targets.weights.values, *targets.collective)) {}

  // Calls visit(begin, end, thread, add) on ranges of at most kSumBlock rows. It passes `add` an
  // array with a value for each row of the range, any number of times.
  template <class Visit>
  double operator()(const Visit& visit) const {
    const auto add_block = [&](size_t begin, size_t end, ExactSum* sum, size_t thread) {
      visit(begin, end, thread, [&](const double* values) {
        sum->add({values, end - begin}, weights_between(targets_.weights.values, begin, end));
      });
    };
    return sum_blocks(targets_.n_rows, 1, *targets_.collective, add_block)[0] / total_weight_;
  }

 private:
  Targets targets_;
  double total_weight_;
};

}  // namespace hornbeam
