#pragma once

#include "objective/losses/loss.h"

namespace hornbeam::HORNBEAM_ISA {

// A prediction counts as at least this, where the logarithm still exists.
constexpr double kLeastLogPrediction = -1 + 1e-6;

// log(1 + prediction) - log(1 + label)
inline Doubles log_ratio(Doubles prediction, Doubles label) {
  const Doubles shifted = max(broadcast(kLeastLogPrediction), prediction);
  return log1p(max(broadcast(-1 + 0x1p-53), (shifted - label) / (1 + label)));
}

// loss = (1 + typical label)^2 log_ratio^2 / 2. The factor keeps hessians near 1 at any scale.
//
// The true hessian turns negative above e times the label. This one is gradient / residual, so a
// leaf steps by a weighted mean of its residuals.
struct SquaredLogError {
  static constexpr Start kStart = Start::mean_log1p;
  double unit;
  double typical;

  explicit SquaredLogError(const LossContext& context)
      : unit(context.residual_unit), typical(1 + context.typical_label) {}
  PairTraits traits() const { return {.gradient_unit = unit}; }

  Derivatives derivatives(const Rows& rows) const {
    const Floats curvature = bounded(rows.floats([&](Doubles margin, Doubles label) {
      margin = max(broadcast(kLeastLogPrediction), margin);
      const Doubles slope =
          margin == label ? 1 / (1 + label) : log_ratio(margin, label) / (margin - label);
      return (typical * slope) * (typical / (1 + margin));
    }));
    return {rows.residual(1 / unit) * curvature, curvature};
  }
};

// loss = (softplus(margin) - log(1 + label))^2 / 2, for predictions of exp(margin).
//
// The hessian is Gauss and Newton's, raised where the softplus is steeper at the label than at the
// margin, so that a step from far below doesn't overshoot.
struct SquaredLogErrorOfLog {
  static constexpr Start kStart = Start::log_of_mean_log1p;

  explicit SquaredLogErrorOfLog(const LossContext& /*context*/) {}
  static PairTraits traits() { return {}; }

  static Derivatives derivatives(const Rows& rows) {
    const Floats error = bounded(rows.floats(
        [](Doubles margin, Doubles label) { return softplus(margin) - log(1 + label); }));
    const Floats slope = sigmoid(rows.margin()).value;
    const Floats slope_at_label = 1 - 1 / (1 + rows.label());
    return {error * slope, max(slope * max(slope, slope_at_label), broadcast(1e-16F))};
  }
};

inline Doubles squared_log_error(const LossContext& /*context*/, Predictions rows) {
  const Doubles error = log_ratio(rows.value, rows.label);
  return error * error;
}

}  // namespace hornbeam::HORNBEAM_ISA
