#pragma once

#include <bit>
#include <cstdint>

namespace hornbeam {

// An integer that sorts as the value does. Both zeros get the same key.
inline uint64_t sort_key(double value) {
  const auto bits = std::bit_cast<int64_t>(value + 0.0);
  return static_cast<uint64_t>(bits ^ ((bits >> 63) | INT64_MIN));
}

inline double value_of_key(uint64_t key) {
  const auto bits = static_cast<int64_t>(key);
  return std::bit_cast<double>(bits ^ ((~bits >> 63) | INT64_MIN));
}

}  // namespace hornbeam
