#include "grow/category_kernels.h"

#include "simd/math.h"
#include "simd/vector.h"

namespace hornbeam {
namespace {
using namespace HORNBEAM_ISA;

constexpr size_t kCount = kLanes<double>;

void significance(const double* sums, const double* weights, size_t size, double mean, double prior,
                  double* keys) {
  for (size_t first = 0; first < size; first += kCount) {
    const Doubles weight = load(weights + first);
    store(keys + first, (mean * weight - load(sums + first)) / sqrt(weight + prior));
  }
}

void sort_few(const double* keys, const uint32_t* items, size_t size, uint32_t* sorted) {
  for (size_t first = 0; first < size; first += kCount) {
    const Doubles own = load(keys + first);
    const Longs places = lane_numbers<int64_t>() + static_cast<int64_t>(first);
    const size_t end = min(size, first + kCount);
    Longs ranks{};
    for (size_t other = 0; other < first; ++other) ranks -= keys[other] <= own;
    for (size_t other = first; other < end; ++other) {
      ranks -=
          (keys[other] < own) | ((keys[other] == own) & (static_cast<int64_t>(other) < places));
    }
    for (size_t other = end; other < size; ++other) ranks -= keys[other] < own;
    for (size_t index = first; index < end; ++index) sorted[ranks[index - first]] = items[index];
  }
}

constexpr CategoryKernels kTable{significance, sort_few};

}  // namespace

template <>
const CategoryKernels& kernels_for<CategoryKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
