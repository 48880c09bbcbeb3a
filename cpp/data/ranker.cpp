#include "data/ranker.h"

#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "data/tile_kernels.h"
#include "simd/dispatch.h"

namespace hornbeam {

float round_up_to_float(double value) {
  const auto nearest = static_cast<float>(value);
  return nearest < value ? std::nextafter(nearest, std::numeric_limits<float>::infinity())
                         : nearest;
}

Ranker::Ranker(std::span<const double> ascending_thresholds)
    : depth_(static_cast<int>(std::bit_width(ascending_thresholds.size()))) {
  constexpr size_t kWidestVector = 16;
  const size_t size = size_t{1} << depth_;
  float_tree_.assign(size + kWidestVector, std::numeric_limits<float>::quiet_NaN());
  double_tree_.assign(size + kWidestVector, std::numeric_limits<double>::quiet_NaN());
  for (size_t index = 0; index < ascending_thresholds.size(); ++index) {
    const size_t node = (size + index + 1) >> (std::countr_zero(index + 1) + 1);
    double_tree_[node] = ascending_thresholds[index];
    float_tree_[node] = round_up_to_float(ascending_thresholds[index]);
    exact_in_float_ &= float_tree_[node] == double_tree_[node];
  }
}

template <class Real, class Rank>
void Ranker::rank(const Real* values, size_t n, uint32_t missing_rank, Rank* ranks) const {
  const Real* tree = nullptr;
  if constexpr (std::is_same_v<Real, float>) {
    tree = float_tree_.data();
  } else {
    tree = double_tree_.data();
  }
  kernels<TileKernels<Real>>().rank(values, n, tree, depth_, missing_rank, sizeof(Rank), ranks);
}

template void Ranker::rank(const float*, size_t, uint32_t, uint8_t*) const;
template void Ranker::rank(const float*, size_t, uint32_t, uint16_t*) const;
template void Ranker::rank(const float*, size_t, uint32_t, uint32_t*) const;
template void Ranker::rank(const double*, size_t, uint32_t, uint8_t*) const;
template void Ranker::rank(const double*, size_t, uint32_t, uint16_t*) const;
template void Ranker::rank(const double*, size_t, uint32_t, uint32_t*) const;

}  // namespace hornbeam
