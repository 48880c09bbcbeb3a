#pragma once

#include "objective/losses/loss.h"

namespace hornbeam::HORNBEAM_ISA {

// The pinball loss with its corner rounded by a log cosh, over 4% of the residuals' scale. As for
// absolute error, the hessian is that of a parabola above the loss.
struct Quantile {
  static constexpr Start kStart = Start::quantile;
  static constexpr bool kAnneals = true;
  static constexpr double kCorner = 0.04;
  double unit;
  double scale;
  float tilt;

  explicit Quantile(const LossContext& context)
      : unit(context.residual_unit),
        scale(context.residual_scale),
        tilt(static_cast<float>(1 - 2 * context.level)) {}
  PairTraits traits() const { return {.gradient_unit = unit}; }

  Derivatives derivatives(const Rows& rows) const {
    const Floats u = rows.residual(scale > 0 ? 1 / (kCorner * scale) : 0);
    constexpr float kSeries[] = {1, -1.F / 3, 2.F / 15, -17.F / 315, 62.F / 2835};
    const Floats decay = exp(-2 * abs(u));
    const Floats tanh_over_u =
        abs(u) < 0.25F ? polynomial(u * u, kSeries) : (1 - decay) / ((1 + decay) * abs(u));
    return {static_cast<float>(min(scale / (2 * unit), 0x1p60)) * (tanh_over_u * u + tilt),
            static_cast<float>(0.5 / kCorner) * max(tanh_over_u, broadcast(3e-4F))};
  }
};

inline Doubles pinball_loss(const LossContext& context, Predictions rows) {
  const Doubles residual = rows.value - rows.label;
  return residual * (residual >= 0 ? broadcast(1 - context.level) : broadcast(-context.level));
}

}  // namespace hornbeam::HORNBEAM_ISA
