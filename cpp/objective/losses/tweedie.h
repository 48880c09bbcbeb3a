// The Tweedie family with a log link: Poisson at variance power 1, gamma at 2.
#pragma once

#include "objective/losses/loss.h"

namespace hornbeam::HORNBEAM_ISA {

// Labels and means in units of a power of two near the typical label, so that they fit a float.
struct RelativeMean {
  static constexpr double kTiny = 0x1p-4;
  double unit;
  double log_unit;

  explicit RelativeMean(const LossContext& context)
      : unit(power_of_two_below(context.typical_label)), log_unit(scalar_log(unit)) {}

  Floats label(const Rows& rows) const {
    const double inverse = 1 / unit;
    return bounded(rows.floats([=](Doubles /*margin*/, Doubles y) { return y * inverse; }));
  }
  Floats log_mean(const Rows& rows) const {
    const Floats margin = rows.floats([&](Doubles m, Doubles /*label*/) { return m - log_unit; });
    return clamp(margin, -45.F, 45.F);
  }

  // Derivatives grow as the labels' scale to the power `exponent`. Labels far below 1 would leave
  // no hessian to pass min_child_weight, so their loss is measured in their own unit.
  double loss_scale(double exponent) const {
    return unit < kTiny ? 1 : scalar_exp(exponent * log_unit);
  }
};

// loss = mean^(2 - power) / (2 - power) - label * mean^(1 - power) / (1 - power)
struct Tweedie {
  static constexpr Start kStart = Start::log_mean;
  RelativeMean relative;
  float above_poisson;
  float below_gamma;
  double unit;
  float factor;

  explicit Tweedie(const LossContext& context) : Tweedie(context, context.variance_power) {}
  Tweedie(const LossContext& context, double power)
      : relative(context),
        above_poisson(static_cast<float>(power - 1)),
        below_gamma(static_cast<float>(2 - power)),
        unit(power_of_two_below(relative.loss_scale(2 - power))),
        factor(static_cast<float>(relative.loss_scale(2 - power) / unit)) {}
  PairTraits traits() const { return {.gradient_unit = unit, .hessian_unit = unit}; }

  Derivatives derivatives(const Rows& rows) const {
    const Floats log_mean = relative.log_mean(rows);
    const Floats observed = factor * relative.label(rows) * exp(-above_poisson * log_mean);
    const Floats expected = factor * exp(below_gamma * log_mean);
    return {expected - observed, below_gamma * expected + above_poisson * observed};
  }
};

// loss = mean - label * log(mean). The hessian is the largest within max_delta_step of the margin.
struct Poisson {
  static constexpr Start kStart = Start::log_mean;
  RelativeMean relative;
  float damping;

  explicit Poisson(const LossContext& context)
      : relative(context),
        damping(static_cast<float>(scalar_exp(min(context.max_delta_step, 40.)))) {}
  PairTraits traits() const {
    const double unit = relative.unit < RelativeMean::kTiny ? 1 : relative.unit;
    return {.gradient_unit = unit, .hessian_unit = unit};
  }

  Derivatives derivatives(const Rows& rows) const {
    const Floats mean = exp(relative.log_mean(rows));
    return {mean - relative.label(rows), mean * damping};
  }
};

// loss = label / mean + log(mean)
//
// When a few labels make up nearly all of the mean, the others would have no hessian: they could
// not be split, and Newton's step would throw them far too low. Then the hessian gets a floor.
struct Gamma {
  static constexpr Start kStart = Start::log_mean;
  static constexpr bool kReadsSkew = true;
  RelativeMean relative;
  float least_hessian;

  explicit Gamma(const LossContext& context)
      : relative(context), least_hessian(context.label_skew > 3 ? 0.25F : 0) {}
  static PairTraits traits() { return {}; }

  Derivatives derivatives(const Rows& rows) const {
    const Floats ratio = relative.label(rows) * exp(-relative.log_mean(rows));
    return {1 - ratio, max(ratio, broadcast(least_hessian))};
  }
};

// log(x!), by Stirling's series after moving x up by 10.
inline Doubles log_factorial(Doubles x) {
  constexpr double kStirling[] = {1. / 12, -1. / 360, 1. / 1260, -1. / 1680, 1. / 1188};
  const Doubles moved = x + 10;
  const Doubles inverse = 1 / moved;
  Doubles skipped = broadcast(1.);  // the factors in between, each over `moved`
  for (int step = 1; step < 10; ++step) skipped *= (x + step) * inverse;
  return (x + 0.5) * log(moved) - moved + kLogRootOfTwoPi - log(skipped) +
         inverse * polynomial(inverse * inverse, kStirling);
}

// These read the logarithm of the mean.
inline Doubles poisson_loss(const LossContext& /*context*/, Predictions rows) {
  return exp(rows.value) - rows.label * rows.value;
}

inline Doubles poisson_constant(const LossContext& /*context*/, Predictions rows) {
  return log_factorial(rows.label);
}

inline Doubles gamma_loss(const LossContext& /*context*/, Predictions rows) {
  return rows.label * exp(-rows.value) + rows.value;
}

inline Doubles gamma_deviance(const LossContext& /*context*/, Predictions rows) {
  const Doubles ratio = rows.label * exp(-rows.value);
  return 2 * ((ratio - 1) - log(ratio));
}

inline Doubles tweedie_loss(const LossContext& context, Predictions rows) {
  const double power = context.variance_power;
  if (power == 1) return poisson_loss(context, rows);
  return exp((2 - power) * rows.value) * (1 / (2 - power)) -
         rows.label * exp((1 - power) * rows.value) * (1 / (1 - power));
}

}  // namespace hornbeam::HORNBEAM_ISA
