#pragma once

#include "objective/losses/loss.h"

namespace hornbeam::HORNBEAM_ISA {

// Log loss counts no probability as smaller than this.
constexpr double kLeastProbability = 1e-16;
constexpr double kLargestLogLoss = 36.841361487904734;

// loss = softplus(margin) - label * margin, for labels from 0 to 1
struct Logistic {
  static constexpr Start kStart = Start::logit_mean;

  explicit Logistic(const LossContext& /*context*/) {}
  static PairTraits traits() { return {.saturates = true}; }

  static Derivatives derivatives(const Rows& rows) {
    const auto [p, complement] = sigmoid(rows.margin());
    const Floats label = rows.label();
    // p - label would round to 0 once p is near 1.
    return {(1 - label) * p - label * complement, max(p * complement, broadcast(1e-16F))};
  }
};

// XGBoost starts binary:logitraw from the mean label itself.
struct RawLogistic : Logistic {
  static constexpr Start kStart = Start::mean;
  using Logistic::Logistic;
};

inline Doubles log_loss(const LossContext& /*context*/, Predictions rows) {
  return -rows.label * log(clamp(rows.value, kLeastProbability, 1.)) -
         (1 - rows.label) * log(clamp(1 - rows.value, kLeastProbability, 1.));
}

inline Doubles log_loss_of_logit(const LossContext& /*context*/, Predictions rows) {
  const Doubles margin = clamp(rows.value, -kLargestLogLoss, kLargestLogLoss);
  const Doubles wrong_side = margin > 0 ? 1 - rows.label : rows.label;
  return wrong_side * abs(margin) + fraction_log1p(moderate_exp(-abs(margin)));
}

inline Doubles binary_error(const LossContext& context, Predictions rows) {
  return rows.value > context.threshold ? 1 - rows.label : rows.label;
}

inline Doubles binary_error_of_logit(const LossContext& context, Predictions rows) {
  return rows.value > context.logit_threshold ? 1 - rows.label : rows.label;
}

}  // namespace hornbeam::HORNBEAM_ISA
