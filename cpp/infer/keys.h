// Prediction compares keys: 32-bit integers that stand for a column's values.
//
// A number's key has the number's order. A category's key is a position in a set of bits.
#pragma once

#include <cstdint>

namespace hornbeam {

// The greatest key, so that adding 1 makes it the least.
constexpr uint32_t kMissingNumberKey = 0xffffffff;

constexpr uint32_t kMissingCodeKey = 0;
constexpr uint32_t kFirstCodeKey = 1;

// These two are static, so that each instruction set's kernels get a copy of their own.

[[maybe_unused]] static uint32_t number_key(float value) {
  const auto bits = __builtin_bit_cast(int32_t, value + 0.0F);  // adding turns -0 into 0
  const auto key = static_cast<uint32_t>(bits ^ ((bits >> 31) | INT32_MIN));
  return key | (__builtin_isnan(value) ? kMissingNumberKey : 0);
}

// `unlisted` is above every code in the column's sets, and stands for all such codes.
[[maybe_unused]] static uint32_t code_key(float value, float unlisted) {
  const float present = value >= 0 ? value : -1.0F;
  return static_cast<uint32_t>(static_cast<int32_t>(present < unlisted ? present : unlisted) + 1);
}

}  // namespace hornbeam
