#include "boost/families/stage_kernels.h"

#include "simd/math.h"
#include "simd/vector.h"

namespace hornbeam {
namespace {

using namespace HORNBEAM_ISA;
constexpr size_t kCount = kLanes<double>;

struct Terms {
  Doubles residual;
  Doubles loss;
  Doubles curvature{};
};

// The padding after the last row is left out, since its width depends on the instruction set.
class LargestResidual {
 public:
  explicit LargestResidual(size_t end) : end_(static_cast<double>(end)) {}

  void add(size_t row, Doubles residual, Doubles margin) {
    const Doubles size = abs(margin) < kInfinity ? abs(residual) : broadcast(kInfinity);
    lanes_ = max(lanes_, numbers_ + static_cast<double>(row) < end_ ? size : Doubles{});
  }

  double value() const {
    double result = 0;
    for (size_t lane = 0; lane < kCount; ++lane) result = max(result, lanes_[lane]);
    return result;
  }

 private:
  double end_;
  Doubles numbers_ = lane_numbers<double>();
  Doubles lanes_{};
};

template <class Loss>
double one_output(const StageArrays arrays, size_t begin, size_t end, Loss loss) {
  LargestResidual largest(end);
  for (size_t row = begin; row < end; row += kCount) {
    const Doubles margin = load(arrays.margins + row);
    const Terms terms = loss(load(arrays.labels + row), margin);
    store(arrays.residuals + row, terms.residual);
    store(arrays.losses + row, terms.loss);
    if (arrays.curvatures != nullptr) store(arrays.curvatures + row, terms.curvature);
    largest.add(row, terms.residual, margin);
  }
  return largest.value();
}

double multinomial(const StageArrays arrays, size_t begin, size_t end) {
  LargestResidual largest(end);
  const size_t last = arrays.n_outputs * arrays.stride;
  for (size_t row = begin; row < end; row += kCount) {
    Doubles top = load(arrays.margins + row);
    for (size_t at = row; at < last; at += arrays.stride) top = max(top, load(arrays.margins + at));
    Doubles total{};
    for (size_t at = row; at < last; at += arrays.stride) {
      const Doubles odds = exp(load(arrays.margins + at) - top);
      store(arrays.residuals + at, odds);
      total += odds;
    }
    const Doubles scale = 1 / total;
    Doubles loss = log(total);
    Doubles classes_to_go = load(arrays.labels + row);
    for (size_t at = row; at < last; at += arrays.stride, classes_to_go -= 1) {
      const Doubles margin = load(arrays.margins + at);
      const Doubles chance = load(arrays.residuals + at) * scale;
      const Doubles residual = classes_to_go == 0 ? 1 - chance : -chance;
      store(arrays.residuals + at, residual);
      store(arrays.curvatures + at, chance * (1 - chance));
      loss += classes_to_go == 0 ? top - margin : Doubles{};
      largest.add(row, residual, margin);
    }
    store(arrays.losses + row, loss);
  }
  return largest.value();
}

double evaluate(LossKind kind, double parameter, const StageArrays& arrays, size_t begin,
                size_t end) {
  const auto with = [&](auto loss) { return one_output(arrays, begin, end, loss); };
  switch (kind) {
    case LossKind::squared_error:
      return with(
          [](Doubles y, Doubles margin) { return Terms{y - margin, (y - margin) * (y - margin)}; });
    case LossKind::absolute_error:
    case LossKind::quantile: {
      const double above = kind == LossKind::quantile ? parameter : 1;
      const double below = kind == LossKind::quantile ? parameter - 1 : -1;
      return with([=](Doubles y, Doubles margin) {
        const Doubles slope = y >= margin ? broadcast(above) : broadcast(below);
        return Terms{slope, slope * (y - margin)};
      });
    }
    case LossKind::huber:
      return with([=](Doubles y, Doubles margin) {
        const Doubles clipped = clamp(y - margin, -parameter, parameter);
        return Terms{clipped, clipped * ((y - margin) - 0.5 * clipped)};
      });
    case LossKind::binomial:
      return with([](Doubles y, Doubles margin) {
        const Doubles against = y > 0 ? -margin : margin;  // the log odds of the wrong class
        const Doubles odds = exp(-abs(against));
        const Doubles large = 1 / (1 + odds);
        const Doubles wrong = against > 0 ? large : odds * large;
        return Terms{y > 0 ? wrong : -wrong, 2 * (max(against, Doubles{}) - log(large)),
                     odds * large * large};
      });
    case LossKind::exponential:
      return with([](Doubles y, Doubles margin) {
        const Doubles loss = exp(y > 0 ? -margin : margin);
        return Terms{y > 0 ? loss : -loss, loss, loss};
      });
    case LossKind::multinomial:
      break;
  }
  return multinomial(arrays, begin, end);
}

constexpr StageKernels kTable{evaluate};

}  // namespace

template <>
const StageKernels& kernels_for<StageKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
