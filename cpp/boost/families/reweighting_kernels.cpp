#include "boost/families/reweighting_kernels.h"

#include "simd/math.h"
#include "simd/vector.h"

namespace hornbeam {
namespace {

using namespace HORNBEAM_ISA;
constexpr size_t kCount = kLanes<double>;

double largest(const double* errors, size_t n) {
  Doubles lanes{};
  for (size_t row = 0; row < n; row += kCount) lanes = max(lanes, load(errors + row));
  double result = 0;
  for (size_t lane = 0; lane < kCount; ++lane) result = max(result, lanes[lane]);
  return result;
}

void weigh_errors(ErrorShape shape, double scale, const double* factors, size_t n, double* errors,
                  double* terms) {
  for (size_t row = 0; row < n; row += kCount) {
    Doubles losses = load(errors + row) * scale;
    if (shape == ErrorShape::square) losses *= losses;
    if (shape == ErrorShape::exponential) losses = 1 - exp(-losses);
    store(errors + row, losses);
    store(terms + row, losses * load(factors + row));
  }
}

void discount(double step, const double* losses, size_t n, double* factors) {
  for (size_t row = 0; row < n; row += kCount) {
    store(factors + row, load(factors + row) * exp(step * (load(losses + row) - 1)));
  }
}

void rescale(double if_right, double if_wrong, double floor, const double* losses, size_t n,
             double* factors) {
  for (size_t row = 0; row < n; row += kCount) {
    const Doubles change = load(losses + row) == 0 ? broadcast(if_right) : broadcast(if_wrong);
    store(factors + row, max(load(factors + row) * change, broadcast(floor)));
  }
}

constexpr ReweightingKernels kTable{largest, weigh_errors, discount, rescale};

}  // namespace

template <>
const ReweightingKernels& kernels_for<ReweightingKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
