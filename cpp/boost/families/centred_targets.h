#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "base/selection.h"
#include "boost/families/rows.h"
#include "boost/families/tree_fitter.h"

namespace hornbeam {

// Targets less their medians, so that neither an offset nor an outlier costs the grower precision.
class CentredTargets {
 public:
  // `targets` is [output][row].
  CentredTargets(std::span<const double> targets, size_t n_rows, std::span<const double> weights)
      : table_(targets, n_rows) {
    for (size_t output = 0; output < n_outputs(); ++output) {
      medians_.push_back(weighted_quantile(table_[output], weights, 0.5));
      for (double& value : table_[output]) {
        value -= medians_.back();
        largest_ = std::max(largest_, std::abs(value));
      }
    }
  }

  size_t n_outputs() const { return table_.n_outputs(); }

  Responses responses() const {
    return {.values = table_[0].data(),
            .n_outputs = n_outputs(),
            .stride = table_.stride(),
            .largest = largest_};
  }

  // Makes a tree of the responses into a tree of the targets.
  void restore(Tree& tree) const {
    for (size_t first = 0; first < tree.value.size(); first += n_outputs()) {
      for (size_t output = 0; output < n_outputs(); ++output) {
        tree.value[first + output] += medians_[output];
      }
    }
  }

 private:
  RowTable table_;
  std::vector<double> medians_;
  double largest_ = 0;
};

}  // namespace hornbeam
