#pragma once

#include "objective/losses/loss.h"

namespace hornbeam::HORNBEAM_ISA {

// Squared error, weighted by `level` below the label and by 1 - level above it.
struct Expectile {
  static constexpr Start kStart = Start::step_from_mean;
  double unit;
  double level;

  explicit Expectile(const LossContext& context)
      : unit(context.residual_unit), level(context.level) {}
  PairTraits traits() const { return {.gradient_unit = unit}; }

  Derivatives derivatives(const Rows& rows) const {
    const Floats residual = rows.residual(1 / unit);
    const Floats weight = residual >= 0 ? broadcast(static_cast<float>(1 - level))
                                        : broadcast(static_cast<float>(level));
    return {weight * residual, weight};
  }
};

inline Doubles expectile_loss(const LossContext& context, Predictions rows) {
  const Doubles residual = rows.value - rows.label;
  return residual * residual *
         (residual >= 0 ? broadcast(1 - context.level) : broadcast(context.level));
}

}  // namespace hornbeam::HORNBEAM_ISA
