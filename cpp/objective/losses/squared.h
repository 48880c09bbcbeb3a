#pragma once

#include "objective/losses/loss.h"

namespace hornbeam::HORNBEAM_ISA {

// loss = (margin - label)^2 / 2
struct SquaredError {
  static constexpr Start kStart = Start::mean;
  double unit;

  explicit SquaredError(const LossContext& context) : unit(context.residual_unit) {}
  PairTraits traits() const { return {.gradient_unit = unit, .unit_hessian = true}; }

  Derivatives derivatives(const Rows& rows) const {
    return {rows.residual(1 / unit), broadcast(1.F)};
  }
};

inline Doubles squared_error(const LossContext& /*context*/, Predictions rows) {
  return (rows.value - rows.label) * (rows.value - rows.label);
}

}  // namespace hornbeam::HORNBEAM_ISA
