#include "simd/elementary.h"
#include "simd/math.h"
#include "simd/partial.h"

namespace hornbeam {
namespace HORNBEAM_ISA {
namespace {

void apply_to_all(Elementary function, const double* values, size_t n, double* out) {
  switch (function) {
    case Elementary::exp:
      return transform(values, n, out, [](Doubles x) { return exp(x); });
    case Elementary::expm1:
      return transform(values, n, out, [](Doubles x) { return expm1(x); });
    case Elementary::log:
      return transform(values, n, out, [](Doubles x) { return log(x); });
    case Elementary::log1p:
      return transform(values, n, out, [](Doubles x) { return log1p(x); });
  }
}

constexpr ElementaryKernels kTable{apply_to_all};

}  // namespace
}  // namespace HORNBEAM_ISA

template <>
const ElementaryKernels& kernels_for<ElementaryKernels, Isa::HORNBEAM_ISA>() {
  return HORNBEAM_ISA::kTable;
}

}  // namespace hornbeam
