// What the losses share. For *_kernels.cpp files only.
//
// A loss is a struct made from a LossContext, with kStart, traits() and derivatives(Rows). It
// declares kAnneals or kReadsSkew to get those parts of the context. The metrics that go with it
// are functions of a context and Predictions.
#pragma once

#include <utility>

#include "objective/pointwise_kernels.h"
#include "simd/math.h"
#include "simd/partial.h"

namespace hornbeam::HORNBEAM_ISA {

template <size_t... Lane>
Floats narrow(Doubles low, Doubles high, std::index_sequence<Lane...> /*lanes*/) {
  using Half = Vector<float, kLanes<double>>;
  return __builtin_shufflevector(convert<Half>(low), convert<Half>(high), Lane...);
}

inline Floats narrow(Doubles low, Doubles high) {
  return narrow(low, high, std::make_index_sequence<kLanes<float>>{});
}

struct Halves {
  Doubles low;
  Doubles high;
};

// As many values as Floats has lanes, or the last `count`.
[[gnu::always_inline]] inline Halves load_halves(const double* values, size_t count) {
  constexpr size_t kHalf = kLanes<double>;
  return {load_first(values, count),
          count > kHalf ? load_first(values + kHalf, count - kHalf) : Doubles{}};
}

template <class V>
struct DerivativesOf {
  V gradient;
  V hessian;
};
using Derivatives = DerivativesOf<Floats>;

template <size_t First, size_t... Lane>
Floats interleave(Derivatives pairs, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(pairs.gradient, pairs.hessian,
                                 (First + Lane / 2 + Lane % 2 * sizeof...(Lane))...);
}

[[gnu::always_inline]] inline void store_pairs(Pair* out, Derivatives pairs, size_t count) {
  constexpr size_t kHalf = kLanes<float> / 2;
  constexpr auto kAll = std::make_index_sequence<kLanes<float>>{};
  store_first(out, interleave<0>(pairs, kAll), count);
  if (count > kHalf) store_first(out + kHalf, interleave<kHalf>(pairs, kAll), count - kHalf);
}

// Keeps squares finite, whatever the base margins and the labels of weightless rows are.
inline Floats bounded(Floats x) { return clamp(x, -0x1p60F, 0x1p60F); }

// A vector of rows. Differences are taken in float64, and the rest is done in float32.
struct Rows {
  Halves margins;
  Halves labels;
  Halves upper_labels;

  // function(margin, label), rounded to floats.
  template <class Function>
  Floats floats(const Function& function) const {
    return narrow(function(margins.low, labels.low), function(margins.high, labels.high));
  }
  Floats margin() const { return narrow(margins.low, margins.high); }
  Floats label() const { return narrow(labels.low, labels.high); }
  Floats residual(double factor) const {
    return bounded(
        floats([=](Doubles margin, Doubles label) { return (margin - label) * factor; }));
  }
};

// What a metric sees. `value` is a margin in the variants that name a link.
struct Predictions {
  Doubles value;
  Doubles label;
  Doubles upper_label;
};

// Adapts a metric that reads the margins of Link::exp to the predictions of any link.
template <Doubles (*Metric)(const LossContext&, Predictions)>
Doubles of_mean(const LossContext& context, Predictions rows) {
  rows.value = log(rows.value > 0 ? rows.value : broadcast(1e-16));
  return Metric(context, rows);
}

constexpr double kLogRootOfTwoPi = 0.9189385332046727;

// The greatest power of two that is at most `value`, a positive normal number.
inline double power_of_two_below(double value) {
  return as<double>(as<uint64_t>(value) & 0x7ff0000000000000);
}

inline double scalar_exp(double value) { return exp(broadcast(value))[0]; }
inline double scalar_log(double value) { return log(broadcast(value))[0]; }

}  // namespace hornbeam::HORNBEAM_ISA
