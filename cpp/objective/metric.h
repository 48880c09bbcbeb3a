#pragma once

#include <span>

namespace hornbeam {

// A measure of fit, bound to its targets.
class Metric {
 public:
  virtual ~Metric() = default;

  // From margins[output][row], over all workers, on the current team.
  virtual double evaluate(std::span<const double> margins) = 0;
};

}  // namespace hornbeam
