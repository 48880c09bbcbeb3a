#pragma once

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

  // Every worker's values, joined in the order of the workers.
  virtual std::vector<int64_t> gather(std::span<const int64_t> values) const {
    return {values.begin(), values.end()};
  }

  static const Collective& local() {
    static const Collective instance;
    return instance;
  }
};

}  // namespace hornbeam
