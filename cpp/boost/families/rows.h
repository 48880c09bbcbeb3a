// How the families' passes over rows are cut into tasks.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/parallel.h"

namespace hornbeam {

// A multiple of 64, so that a task starts on a vector and on a word of a bag.
constexpr size_t kRowsPerRange = 4096;

// Calls task(begin, end, thread) on ranges of rows.
template <class Task>
void for_rows(size_t n_rows, const Task& task) {
  parallel_ranges(n_rows, kRowsPerRange, task);
}

// The largest result of task(begin, end), and at least 0.
template <class Task>
double largest_over_rows(size_t n_rows, const Task& task) {
  std::vector<double> results(divide_up(n_rows, kRowsPerRange) + 1);
  for_rows(n_rows, [&](size_t begin, size_t end, size_t) {
    results[begin / kRowsPerRange] = task(begin, end);
  });
  return std::ranges::max(results);
}

// One array of doubles for each output. Each is padded with zeros to a whole number of the widest
// vectors, which kernels read and write.
class RowTable {
 public:
  RowTable(size_t n_outputs, size_t n_rows)
      : n_outputs_(n_outputs),
        n_rows_(n_rows),
        stride_(round_up(n_rows, 8)),
        values_(n_outputs * stride_, 0) {}

  // A copy of values[output][row].
  RowTable(std::span<const double> values, size_t n_rows)
      : RowTable(values.size() / n_rows, n_rows) {
    assign(values);
  }

  void assign(std::span<const double> values) {
    for (size_t output = 0; output < n_outputs_; ++output) {
      std::ranges::copy(values.subspan(output * n_rows_, n_rows_), (*this)[output].begin());
    }
  }

  size_t n_outputs() const { return n_outputs_; }
  size_t n_rows() const { return n_rows_; }
  size_t stride() const { return stride_; }

  std::span<double> operator[](size_t output) { return {&values_[output * stride_], n_rows_}; }
  std::span<const double> operator[](size_t output) const {
    return {&values_[output * stride_], n_rows_};
  }

 private:
  size_t n_outputs_;
  size_t n_rows_;
  size_t stride_;
  Buffer<double> values_;
};

}  // namespace hornbeam
