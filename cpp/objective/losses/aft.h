// The accelerated failure time model: log(time) = margin + scale * z, for some noise z. Labels are
// the logarithms of the bounds on the time. The loss is minus the logarithm of the interval's
// probability, or of the time's density when the bounds are equal.
//
// A probability is taken as a difference within the nearer tail, and held as a logarithm, so that
// an interval far from the margin loses no precision.
#pragma once

#include "objective/losses/loss.h"
#include "simd/vector.h"

namespace hornbeam::HORNBEAM_ISA {

// The noise at a point z. `side` is +1 for the tail above z and -1 for the tail below.
struct NoiseAt {
  Doubles log_density;
  Doubles score;      // the slope of log_density
  Doubles curvature;  // minus the slope of `score`
  Doubles log_tail;
  Doubles hazard;  // density / tail
};

struct NormalNoise {
  static constexpr double kReach = 8;

  static NoiseAt at(Doubles z, Doubles side) {
    // Chebyshev interpolation of (x + 4) tail(x) / density(x) in (x - 4) / (x + 4), to 3e-13.
    constexpr double kMills[] = {
        1.8932190633079808,     -1.5237709108197213,     0.97040955494957,
        -0.46754096304091164,   0.15139176010326283,     -0.01890044972214641,
        -0.008722272144123801,  0.004087843918402531,    0.00033412183712044907,
        -0.0005792083185721293, -4.410615226725489e-06,  8.791741250509708e-05,
        1.1122646507525738e-06, -1.4535078586656409e-05, -8.053945445377999e-07,
        2.254795112498364e-06,  1.5032269907856568e-07,  -2.2377733128248818e-07};
    const Doubles log_density = -0.5 * z * z - kLogRootOfTwoPi;
    const Doubles inverse = 1 / (abs(z) + 4);
    const Doubles mills = polynomial((abs(z) - 4) * inverse, kMills) * inverse;
    const Doubles density = moderate_exp(max(broadcast(-300.), log_density));
    const auto thin = z * side > 0;
    const Doubles factor = thin ? mills : 1 - density * mills;
    return {log_density, -z, broadcast(1.), log(factor) + (thin ? log_density : Doubles{}),
            (thin ? broadcast(1.) : density) / factor};
  }
};

struct LogisticNoise {
  static constexpr double kReach = 2;

  static NoiseAt at(Doubles z, Doubles side) {
    const auto [below, above] = sigmoid(z);
    const Doubles log_larger = log(max(below, above));
    return {2 * log_larger - abs(z), above - below, 2 * below * above,
            log_larger - max(Doubles{}, z * side), side > 0 ? below : above};
  }
};

// The Gumbel distribution of minima, which gives Weibull times.
struct ExtremeNoise {
  static constexpr double kReach = 2;

  static NoiseAt at(Doubles z, Doubles side) {
    const Doubles w = moderate_exp(z);
    const Doubles below = -expm1(-min(broadcast(300.), w));
    return {z - w, 1 - w, w, side > 0 ? -w : log(below), side > 0 ? w : w * (1 - below) / below};
  }
};

// The loss and its derivatives, with respect to z. Bounds count as at most `limit` scales away.
struct IntervalLoss {
  Doubles value;
  Doubles slope;
  Doubles curvature;
};

template <class Noise>
IntervalLoss interval_loss(Predictions rows, double scale, double limit) {
  const Doubles low = (rows.label - rows.value) * (1 / scale);
  const Doubles high = (rows.upper_label - rows.value) * (1 / scale);
  const Doubles width = (rows.upper_label - rows.label) * (1 / scale);
  const Doubles side = low + high > 0 ? broadcast(1.) : broadcast(-1.);
  const Doubles inner_z = clamp(side > 0 ? low : high, -limit, limit);
  const NoiseAt inner = Noise::at(inner_z, side);

  Doubles inner_density = inner.hazard;  // over the interval's probability
  Doubles outer_density{};
  Doubles outer_score{};
  Doubles value = -inner.log_tail;
  const auto point = width < 1e-6;
  const auto two_sided = ~point & (width < kInfinity);
  if (bits_of(as<Longs>(two_sided)) != 0) {
    const Doubles outer_z = clamp(inner_z + side * width, -2 * limit, 2 * limit);
    const NoiseAt outer = Noise::at(outer_z, side);
    const Doubles beyond = moderate_exp(max(broadcast(-300.), outer.log_tail - inner.log_tail));
    inner_density = two_sided ? inner.hazard / (1 - beyond) : inner_density;
    outer_density = two_sided ? outer.hazard * beyond / (1 - beyond) : outer_density;
    outer_score = two_sided ? outer.score : outer_score;
    value = two_sided ? value - log(1 - beyond) : value;
  }
  const Doubles slope = side * (inner_density - outer_density);
  const Doubles curvature =
      slope * slope + side * (inner_density * inner.score - outer_density * outer_score);
  // The density of z, times dz / dtime or the width of a narrow interval.
  const Doubles log_step = log(width > 0 ? width : broadcast(1 / scale));
  const Doubles point_value = (width > 0 ? Doubles{} : rows.label) - log_step - inner.log_density;
  return {point ? point_value : value, point ? -inner.score : slope,
          point ? inner.curvature : curvature};
}

template <class Noise>
struct AcceleratedFailure {
  static constexpr Start kStart = Start::log_half;
  static constexpr double kReach = Noise::kReach;
  static constexpr double kLargestDerivative = 15;
  double scale;

  explicit AcceleratedFailure(const LossContext& context) : scale(context.aft_scale) {}
  static PairTraits traits() { return {}; }

  [[gnu::noinline, gnu::flatten]] DerivativesOf<Doubles> half(Predictions rows) const {
    const IntervalLoss loss = interval_loss<Noise>(rows, scale, kLargestDerivative);
    return {clamp(loss.slope * (-1 / scale), -kLargestDerivative, kLargestDerivative),
            clamp(loss.curvature * (1 / (scale * scale)), 1e-16, kLargestDerivative)};
  }

  Derivatives derivatives(const Rows& rows) const {
    const auto low = half({rows.margins.low, rows.labels.low, rows.upper_labels.low});
    const auto high = half({rows.margins.high, rows.labels.high, rows.upper_labels.high});
    return {narrow(low.gradient, high.gradient), narrow(low.hessian, high.hessian)};
  }
};

template <class Noise>
Doubles aft_loss(const LossContext& context, Predictions rows) {
  return interval_loss<Noise>(rows, context.aft_scale, 300).value;
}

// Its labels are the bounds themselves.
inline Doubles within_interval(const LossContext& /*context*/, Predictions rows) {
  const auto within = (rows.value >= rows.label) & (rows.value <= rows.upper_label);
  return within ? broadcast(1.) : Doubles{};
}

}  // namespace hornbeam::HORNBEAM_ISA
