// Elementary functions on vectors, within 2 units in the last place. They use only operations that
// IEEE 754 rounds exactly, so every instruction set gives the same bits. For *_kernels.cpp only;
// other code has simd/elementary.h.
#pragma once

#include "simd/vector_types.h"

namespace hornbeam::HORNBEAM_ISA {

constexpr double kInfinity = __builtin_inf();

inline Doubles abs(Doubles x) { return as<Doubles>(as<Longs>(x) & INT64_MAX); }
inline Floats abs(Floats x) { return as<Floats>(as<Ints>(x) & INT32_MAX); }

// NaN stays NaN.
template <class V, class T>
V clamp(V x, T low, T high) {
  return min(broadcast(high), max(broadcast(low), x));
}

inline Doubles sqrt(Doubles x) {
  Doubles roots{};
  for (size_t lane = 0; lane < kLanes<double>; ++lane) roots[lane] = __builtin_sqrt(x[lane]);
  return roots;
}

inline Floats sqrt(Floats x) {
  Floats roots{};
  for (size_t lane = 0; lane < kLanes<float>; ++lane) roots[lane] = __builtin_sqrtf(x[lane]);
  return roots;
}

// coefficients[0] + coefficients[1] x + ..., by Estrin's scheme: the even and the odd terms are
// polynomials in x^2, which the CPU works on side by side.
template <size_t First = 0, size_t Stride = 1, class V, class T, size_t N>
[[gnu::always_inline]] inline V polynomial(V x, const T (&coefficients)[N]) {
  if constexpr (First + Stride >= N) {
    return broadcast(coefficients[First]);
  } else {
    return polynomial<First, 2 * Stride>(x * x, coefficients) +
           x * polynomial<First + Stride, 2 * Stride>(x * x, coefficients);
  }
}

namespace math_detail {

// Adding one of these rounds to a whole number, which lands in the low bits of the sum.
constexpr double kRounder = 0x1.8p52;
constexpr float kFloatRounder = 0x1.8p23F;

// ln 2 in two parts. Whole multiples of the first are exact.
constexpr double kLn2High = 0x1.62e42feep-1;
constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
constexpr double kLog2E = 0x1.71547652b82fep0;

// 2^n, given n + kRounder.
inline Doubles power_of_two(Doubles rounded) {
  return as<Doubles>((as<Vector<uint64_t>>(rounded) + 1023) << 52);
}

// e^r - 1 for |r| <= ln 2 / 2, by Taylor's series.
[[gnu::always_inline]] inline Doubles small_expm1(Doubles r) {
  constexpr double kTerms[] = {1. / 2,       1. / 6,        1. / 24,        1. / 120,
                               1. / 720,     1. / 5040,     1. / 40320,     1. / 362880,
                               1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800};
  return r + r * r * polynomial(r, kTerms);
}

// (2 atanh(s) - 2 s) / s, for |s| < 0.172.
[[gnu::always_inline]] inline Doubles atanh_excess(Doubles s) {
  constexpr double kTerms[] = {2. / 3,  2. / 5,  2. / 7,  2. / 9,  2. / 11,
                               2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21};
  return s * s * polynomial(s * s, kTerms);
}

}  // namespace math_detail

// For x from -700 to 700 only.
[[gnu::always_inline]] inline Doubles moderate_exp(Doubles x) {
  using namespace math_detail;
  const Doubles rounded = x * kLog2E + kRounder;
  const Doubles n = rounded - kRounder;
  return (1 + small_expm1((x - n * kLn2High) - n * kLn2Low)) * power_of_two(rounded);
}

[[gnu::always_inline]] inline Doubles exp(Doubles x) {
  using namespace math_detail;
  x = clamp(x, -746., 710.);
  const Doubles n = (x * kLog2E + kRounder) - kRounder;
  const Doubles near_one = 1 + small_expm1((x - n * kLn2High) - n * kLn2Low);
  // 2^n comes in two halves, so that the result can overflow or be subnormal.
  const Doubles half = n * 0.5 + kRounder;
  return near_one * power_of_two(half) * power_of_two((n - (half - kRounder)) + kRounder);
}

// Takes x as if clamped to [-60, 60]: products of the result with ordinary numbers then neither
// overflow nor become subnormal, which is slow.
[[gnu::always_inline]] inline Floats exp(Floats x) {
  using math_detail::kFloatRounder;
  constexpr float kTerms[] = {1.F / 2, 1.F / 6, 1.F / 24, 1.F / 120, 1.F / 720, 1.F / 5040};
  x = clamp(x, -60.F, 60.F);
  const Floats rounded = x * 0x1.715476p0F + kFloatRounder;
  const Floats n = rounded - kFloatRounder;
  const Floats r = (x - n * 0x1.62e4p-1F) - n * 0x1.7f7d1cp-20F;
  const auto scale = as<Floats>((as<Vector<uint32_t>>(rounded) + 127) << 23);
  return (1 + (r + r * r * polynomial(r, kTerms))) * scale;
}

inline Doubles expm1(Doubles x) { return abs(x) < 0.34 ? math_detail::small_expm1(x) : exp(x) - 1; }

[[gnu::always_inline]] inline Doubles log(Doubles x) {
  using namespace math_detail;
  using Words = Vector<uint64_t>;
  constexpr uint64_t kOne = 0x3ff0000000000000;
  constexpr uint64_t kRootOfHalf = 0x3fe6a09e667f3bcd;

  // x = 2^n (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  const auto subnormal = x < 0x1p-1022;
  const Words bits = as<Words>(subnormal ? x * 0x1p54 : x) + (kOne - kRootOfHalf);
  const Doubles n = as<Doubles>((bits >> 52) | as<uint64_t>(0x1p52)) -
                    (subnormal ? broadcast(0x1p52 + 1023 + 54) : broadcast(0x1p52 + 1023));
  const Doubles f = as<Doubles>((bits & 0xfffffffffffff) + kRootOfHalf) - 1;

  // log(1 + f) = 2 atanh(s), and 2 s = f - s f.
  const Doubles s = f / (2 + f);
  const Doubles correction = s * (f - atanh_excess(s));
  const Doubles ordinary = n * kLn2High + (f - (correction - n * kLn2Low));
  const Doubles not_positive = x == 0 ? broadcast(-kInfinity) : broadcast(__builtin_nan(""));
  return x > 0 ? (x < kInfinity ? ordinary : x) : not_positive;
}

[[gnu::always_inline]] inline Doubles log1p(Doubles x) {
  const Doubles sum = 1 + x;
  const Doubles rounded_away = x - (sum - 1);
  // The second term is the first-order effect of the rounding, and matters only for a small x.
  return log(sum) + (abs(x) < 1 ? rounded_away / sum : Doubles{});
}

// 1 / (1 + e^-x) and 1 minus that, each to full relative precision.
template <class V>
struct Sigmoid {
  V value;
  V complement;
};

template <class V>
[[gnu::always_inline]] inline Sigmoid<V> sigmoid(V x) {
  const V odds = exp(-abs(x));
  const V large = 1 / (1 + odds);
  const V small = odds * large;
  return {x > 0 ? large : small, x > 0 ? small : large};
}

// log(1 + x), for x from 0 to 1 only.
[[gnu::always_inline]] inline Doubles fraction_log1p(Doubles x) {
  const auto halved = x > 0.414;
  const Doubles s = (halved ? x - 1 : x) / (halved ? x + 3 : x + 2);
  return (halved ? 2 * s + 0x1.62e42fefa39efp-1 : 2 * s) + s * math_detail::atanh_excess(s);
}

// log(1 + e^x), and at least e^-100.
[[gnu::always_inline]] inline Doubles softplus(Doubles x) {
  return max(Doubles{}, x) + fraction_log1p(moderate_exp(max(broadcast(-100.), -abs(x))));
}

}  // namespace hornbeam::HORNBEAM_ISA
