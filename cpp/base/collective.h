#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace hornbeam {

// What workers that each hold some of the rows exchange. Every worker makes the same calls in the
// same order, from the thread that entered the engine. This base class is a single machine.
class Collective {
 public:
  virtual ~Collective() = default;

  virtual bool distributed() const { return false; }
  virtual void sum(std::span<int64_t> /*values*/) const {}
  virtual void max(std::span<double> /*values*/) const {}
  // The sum over the workers that come before this one.
  virtual void sum_before(std::span<int64_t> values) const { std::ranges::fill(values, 0); }

  // Takes (key, value) pairs in ascending order of key. Returns, in any order, all the workers'
  // pairs in this worker's range of keys. The ranges ascend with the workers.
  virtual std::vector<uint64_t> regroup(std::span<const uint64_t> pairs) const {
    return {pairs.begin(), pairs.end()};
  }

  static const Collective& local() {
    static const Collective instance;
    return instance;
  }
};

// The number of each of a worker's rows among all the workers' rows, which random draws go by.
class RowNumbers {
 public:
  // From `first_row` to the next run's, rows have consecutive numbers.
  struct Run {
    size_t first_row;
    uint64_t first_number;
  };

  RowNumbers() = default;
  // `runs` is borrowed, and starts at row 0. With none, each row's number is its own place.
  explicit RowNumbers(std::span<const Run> runs) : runs_(runs) {}

  uint64_t operator[](size_t row) const {
    if (runs_.empty()) return row;
    const Run& run = *(after(row) - 1);
    return run.first_number + (row - run.first_row);
  }

  size_t end_of_run(size_t row) const {
    const auto next = after(row);
    return next == runs_.end() ? SIZE_MAX : next->first_row;
  }

 private:
  std::span<const Run>::iterator after(size_t row) const {
    return std::ranges::upper_bound(runs_, row, {}, &Run::first_row);
  }

  std::span<const Run> runs_;
};

}  // namespace hornbeam
