// Counter-based random numbers: a draw is a hash of what it is for, so it doesn't depend on
// threads, on workers or on earlier draws.
#pragma once

#include <cstdint>

namespace hornbeam {

class Random {
 public:
  constexpr explicit Random(uint64_t seed = 0) : key_(mix(seed)) {}

  // An independent generator, such as that of one round, tree or node.
  constexpr Random child(uint64_t label) const { return Random(bits(label)); }

  constexpr uint64_t bits(uint64_t counter) const { return mix(key_ + counter * kGolden); }

  // In [0, 1).
  constexpr double uniform(uint64_t counter) const {
    return static_cast<double>(bits(counter) >> 11) * 0x1p-53;
  }

  // In [0, limit).
  constexpr uint32_t below(uint32_t limit, uint64_t counter) const {
    return static_cast<uint32_t>(((bits(counter) >> 32) * limit) >> 32);
  }

 private:
  static constexpr uint64_t kGolden = 0x9e3779b97f4a7c15;

  // The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
  static constexpr uint64_t mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  uint64_t key_;
};

}  // namespace hornbeam
