#include "boost/families/leaf_kernels.h"

#include "simd/vector.h"

namespace hornbeam {
namespace {

using namespace HORNBEAM_ISA;
using Quad = Vector<double, 4>;

void make_pairs(const double* values, size_t n, double scale, Pair* pairs) {
  constexpr size_t kCount = kLanes<double>;
  constexpr uint64_t kUnitHessian = uint64_t{0x3f800000} << 32;
  for (size_t row = 0; row < n; row += kCount) {
    const auto gradients = convert<Vector<float, kCount>>(load(values + row) * scale);
    store(pairs + row,
          convert<Vector<uint64_t>>(as<Vector<uint32_t, kCount>>(gradients)) | kUnitHessian);
  }
}

// With few leaves, each increment would wait for the one before, so they are compared instead.
void count_leaves(const uint32_t* leaves, size_t n, size_t n_nodes, int32_t* counts) {
  constexpr size_t kCount = kLanes<uint32_t>;
  const size_t n_compared = n_nodes <= kCount ? n / kCount * kCount : 0;
  for (uint32_t node = n_nodes > 1 ? 1 : 0; node < n_nodes && n_compared > 0; ++node) {
    Ints found{};
    for (size_t row = 0; row < n_compared; row += kCount) found -= load(leaves + row) == node;
    for (size_t lane = 0; lane < kCount; ++lane) counts[node] += found[lane];
  }
  for (size_t row = n_compared; row < n; ++row) ++counts[leaves[row]];
}

void add_moments(const MomentRows& source, size_t begin, size_t end, Moments* nodes) {
  const MomentRows rows = source;  // a copy stays in registers across the stores
  for (size_t first = begin; first < end; first += 64) {
    uint64_t bits = rows.bag == nullptr ? ~uint64_t{0} : rows.bag[first / 64];
    if (end - first < 64) bits &= (uint64_t{1} << (end - first)) - 1;
    for (; bits != 0; bits &= bits - 1) {
      const size_t row = first + static_cast<size_t>(__builtin_ctzll(bits));
      const double response = rows.responses[row] * rows.scale;
      const double curvature = rows.curvatures == nullptr ? 0 : rows.curvatures[row] * rows.scale;
      Quad terms{response, response * response, curvature, 1};
      if (!rows.whole_weights) terms *= rows.weights[row];
      Quad high = (terms + rows.high_rounder) - rows.high_rounder;
      Quad low = ((terms - high) + rows.low_rounder) - rows.low_rounder;
      if (rows.whole_weights && rows.weights != nullptr) {
        high *= rows.weights[row];
        low *= rows.weights[row];
      }
      Moments& node = nodes[rows.leaves[row]];
      store(node.high, load<double, 4>(node.high) + high);
      store(node.low, load<double, 4>(node.low) + low);
    }
  }
}

constexpr LeafKernels kTable{make_pairs, count_leaves, add_moments};

}  // namespace

template <>
const LeafKernels& kernels_for<LeafKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
