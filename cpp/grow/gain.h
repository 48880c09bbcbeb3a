// How splits are scored and leaves valued, in the fixed-point units of one tree.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

enum class Criterion : uint8_t {
  newton,   // the sum over outputs of G^2 / (H + lambda); a leaf's value is -G / (H + lambda)
  gini,     // over class weights; a leaf's values are the classes' shares
  entropy,  // likewise, in bits
};

struct GainRule {
  Criterion criterion;
  size_t n_lanes;
  double lambda;
  double alpha;
  double max_step;
  bool clipped;         // by alpha, max_step or monotone bounds
  double least_weight;  // of a child: its hessians summed over outputs, or its weight
  double least_rows;    // of a child, if rows are counted in the last channel; otherwise 0
  size_t n_channels;
};

// For a double or a vector of them. Static, since kernels for different CPUs must not share it.
template <class Real>
static inline Real newton_step(const GainRule& rule, Real gradient, Real hessian, double lower,
                               double upper) {
  const auto clip = [](Real value, double low, double high) {
    const Real raised = value < low ? Real{} + low : value;
    return raised > high ? Real{} + high : raised;
  };
  const Real step = (clip(gradient, -rule.alpha, rule.alpha) - gradient) / (hessian + rule.lambda);
  return clip(clip(step, -rule.max_step, rule.max_step), lower, upper);
}

}  // namespace hornbeam
