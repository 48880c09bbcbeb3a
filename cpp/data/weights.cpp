#include "data/weights.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace hornbeam {

Weights::Weights(std::span<const double> weights, const Collective& collective) : values(weights) {
  constexpr double kLargestCount = 1 << 20;
  double heaviest = 0;
  double fraction = 0;
  for (const double weight : weights) {
    heaviest = std::max(heaviest, weight);
    const double count = std::min(weight, kLargestCount);
    fraction = std::max(fraction, weight - static_cast<double>(static_cast<int32_t>(count)));
    has_zero |= weight == 0;
  }
  double extremes[] = {heaviest, fraction};
  collective.max(extremes);
  largest = extremes[0] > 0 ? extremes[0] : 1;
  whole = extremes[1] == 0;
}

}  // namespace hornbeam
