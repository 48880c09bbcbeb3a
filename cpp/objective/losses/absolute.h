// Absolute error and the pseudo-Huber loss.
//
// Both descend s * sqrt(s^2 + r^2), which is quadratic for residuals r below s and linear beyond.
// The hessian is gradient / r: the curvature of a parabola that lies above the loss, so a step
// never overshoots as Newton's does far from the minimum. The scale s follows the residuals down.
#pragma once

#include "objective/losses/loss.h"

namespace hornbeam::HORNBEAM_ISA {

struct AbsoluteError {
  static constexpr Start kStart = Start::step_from_mean;
  static constexpr bool kAnneals = true;
  double unit;
  double scale;

  explicit AbsoluteError(const LossContext& context)
      : unit(context.residual_unit), scale(context.residual_scale) {}
  PairTraits traits() const { return {.gradient_unit = unit}; }

  Derivatives derivatives(const Rows& rows) const {
    const Floats relative = rows.residual(scale > 0 ? 1 / scale : 0);
    const Floats curvature = 1 / sqrt(1 + relative * relative);
    return {rows.residual(1 / unit) * curvature, curvature};
  }
};

// The scale stops at huber_slope, where the gradient is that of the pseudo-Huber loss.
struct PseudoHuber : AbsoluteError {
  static constexpr Start kStart = Start::step_from_median;

  explicit PseudoHuber(const LossContext& context) : AbsoluteError(context) {
    scale = max(scale, context.huber_slope);
  }
};

inline Doubles absolute_error(const LossContext& /*context*/, Predictions rows) {
  return abs(rows.value - rows.label);
}

inline Doubles relative_error(const LossContext& /*context*/, Predictions rows) {
  return rows.value == rows.label ? Doubles{} : abs((rows.value - rows.label) / rows.label);
}

inline Doubles pseudo_huber_error(const LossContext& context, Predictions rows) {
  // slope^2 (sqrt(1 + relative^2) - 1), without the cancellation.
  const Doubles residual = rows.value - rows.label;
  const Doubles relative = residual * (1 / context.huber_slope);
  return residual * residual / (1 + sqrt(1 + relative * relative));
}

}  // namespace hornbeam::HORNBEAM_ISA
