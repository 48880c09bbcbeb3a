#pragma once

#include "objective/losses/loss.h"

namespace hornbeam::HORNBEAM_ISA {

// loss = max(0, 1 - sign * margin), where the sign is -1 for label 0 and +1 for label 1
struct Hinge {
  static constexpr Start kStart = Start::majority;

  explicit Hinge(const LossContext& /*context*/) {}
  static PairTraits traits() { return {.saturates = true}; }

  static Derivatives derivatives(const Rows& rows) {
    const Floats sign = 2 * rows.label() - 1;
    const auto inside = sign * rows.margin() < 1;
    return {inside ? -sign : Floats{}, inside ? broadcast(1.F) : Floats{}};
  }
};

}  // namespace hornbeam::HORNBEAM_ISA
