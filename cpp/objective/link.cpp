#include "objective/link.h"

#include <algorithm>
#include <vector>

#include "base/buffer.h"
#include "objective/link_kernels.h"
#include "simd/elementary.h"

namespace hornbeam {

void apply_link_by_output(Link link, double* values, size_t stride, size_t n_rows,
                          size_t n_outputs) {
  kernels<LinkKernels>().by_output(link, values, stride, n_rows, n_outputs);
}

void invert_link(Link link, double* values, size_t n_outputs) {
  const auto log_of = [](double value) { return portable_log(value == 0 ? 1e-6 : value); };
  for (size_t output = n_outputs; output-- > 0;) {
    double& value = values[output];
    if (link == Link::logistic) value = log_of(value) - log_of(1 - value);
    if (link == Link::exp) value = log_of(value);
    if (link == Link::chained && output > 0) {
      const double gap = std::max(value - values[output - 1] - kChainGap, kChainGap);
      value = gap + log_of(-apply(Elementary::expm1, -gap));
    }
  }
}

void apply_link(Link link, double* values, size_t n_rows, size_t n_outputs) {
  if (link < Link::softmax || n_outputs == 1) {
    return apply_link_by_output(link, values, 0, n_rows * n_outputs, 1);
  }
  // Rows are transposed a few at a time, so that each lane of a vector holds one row.
  constexpr size_t kWidestVector = 8;
  const size_t stride = std::min<size_t>(round_up(n_rows, kWidestVector), 32);
  const size_t width = linked_width(link, n_outputs);
  std::vector<double> block(stride * n_outputs);
  for (size_t first = 0; first < n_rows; first += stride) {
    const size_t count = std::min(stride, n_rows - first);
    for (size_t output = 0; output < n_outputs; ++output) {
      for (size_t row = 0; row < count; ++row) {
        block[output * stride + row] = values[(first + row) * n_outputs + output];
      }
    }
    apply_link_by_output(link, block.data(), stride, round_up(count, kWidestVector), n_outputs);
    for (size_t output = 0; output < width; ++output) {
      for (size_t row = 0; row < count; ++row) {
        values[(first + row) * width + output] = block[output * stride + row];
      }
    }
  }
}

}  // namespace hornbeam
