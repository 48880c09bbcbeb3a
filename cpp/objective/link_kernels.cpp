#include "objective/link_kernels.h"

#include "simd/math.h"
#include "simd/partial.h"
#include "simd/vector.h"

namespace hornbeam {
namespace HORNBEAM_ISA {
namespace {

// The outputs of as many rows as a vector has lanes, or of the last few rows.
struct Outputs {
  double* values;
  size_t stride;
  size_t n_rows;
  size_t size;

  Doubles get(size_t output) const { return load_first(values + output * stride, n_rows); }
  void set(size_t output, Doubles value) const {
    store_first(values + output * stride, value, n_rows);
  }
};

void softmax(const Outputs& outputs) {
  Doubles largest = outputs.get(0);
  for (size_t k = 1; k < outputs.size; ++k) largest = max(largest, outputs.get(k));
  Doubles total{};
  for (size_t k = 0; k < outputs.size; ++k) {
    const Doubles share = exp(outputs.get(k) - largest);
    outputs.set(k, share);
    total += share;
  }
  const Doubles inverse = 1 / total;
  for (size_t k = 0; k < outputs.size; ++k) outputs.set(k, outputs.get(k) * inverse);
}

void argmax(const Outputs& outputs) {
  Doubles largest = outputs.get(0);
  Doubles index{};
  for (size_t k = 1; k < outputs.size; ++k) {
    const Doubles margin = outputs.get(k);
    index = margin > largest ? broadcast(static_cast<double>(k)) : index;
    largest = max(margin, largest);
  }
  outputs.set(0, index);
}

// By insertion, since the outputs are nearly in order already.
void sort(const Outputs& outputs) {
  for (size_t next = 1; next < outputs.size; ++next) {
    for (size_t k = next; k > 0; --k) {
      const Doubles low = outputs.get(k - 1);
      const Doubles high = outputs.get(k);
      const auto crossed = high < low;
      if (bits_of(as<Longs>(crossed)) == 0) break;
      outputs.set(k - 1, crossed ? high : low);
      outputs.set(k, crossed ? low : high);
    }
  }
}

void chain(const Outputs& outputs) {
  for (size_t k = 1; k < outputs.size; ++k) {
    outputs.set(k, outputs.get(k - 1) + (kChainGap + softplus(outputs.get(k))));
  }
}

void by_output(Link link, double* values, size_t stride, size_t n_rows, size_t n_outputs) {
  const auto each_value = [&](const auto& function) {
    for (size_t k = 0; k < n_outputs; ++k) {
      transform(values + k * stride, n_rows, values + k * stride, function);
    }
  };
  const auto each_row = [&](void (*function)(const Outputs&)) {
    for (size_t row = 0; row < n_rows; row += kLanes<double>) {
      function({values + row, stride, n_rows - row, n_outputs});
    }
  };
  switch (link) {
    case Link::identity:
      return;
    case Link::logistic:
      return each_value([](Doubles margin) { return 1 / (1 + exp(-margin)); });
    case Link::exp:
      return each_value([](Doubles margin) { return exp(margin); });
    case Link::step:
      return each_value([](Doubles margin) { return margin > 0 ? broadcast(1.) : Doubles{}; });
    case Link::softmax:
      return each_row(softmax);
    case Link::argmax:
      return each_row(argmax);
    case Link::sorted:
      return each_row(sort);
    case Link::chained:
      return each_row(chain);
  }
}

constexpr LinkKernels kTable{by_output};

}  // namespace
}  // namespace HORNBEAM_ISA

template <>
const LinkKernels& kernels_for<LinkKernels, Isa::HORNBEAM_ISA>() {
  return HORNBEAM_ISA::kTable;
}

}  // namespace hornbeam
