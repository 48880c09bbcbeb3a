#include "objective/softmax.h"

#include <algorithm>
#include <numeric>

#include "base/buffer.h"
#include "objective/label_statistics.h"
#include "objective/metrics/row_mean.h"
#include "objective/pointwise.h"
#include "objective/softmax_kernels.h"
#include "simd/elementary.h"

namespace hornbeam {
namespace {

ClassRows class_rows(const Targets& targets, std::span<const double> margins, size_t begin,
                     size_t end) {
  return {&margins[begin], targets.n_rows, margins.size() / targets.n_rows, &targets.labels[begin],
          end - begin};
}

// loss = log(sum of exp(margin)) - the margin of the label. The hessian is twice the diagonal,
// which bounds the full matrix, because all the classes step at once.
class Softmax final : public Objective {
 public:
  Softmax(const Targets& targets, size_t n_classes) : targets_(targets), n_classes_(n_classes) {}

  size_t n_outputs() const override { return n_classes_; }
  const Weights& weights() const override { return targets_.weights; }

  std::vector<double> intercept() const override {
    std::vector<double> margins = class_shares(targets_, n_classes_);
    for (double& margin : margins) margin = portable_log(margin + 1e-6);
    const double sum = std::accumulate(margins.begin(), margins.end(), 0.0);
    for (double& margin : margins) margin -= sum / static_cast<double>(n_classes_);
    return margins;
  }

  PairTraits derivatives(std::span<const double> margins, size_t /*round*/,
                         std::span<Pair> pairs) override {
    constexpr size_t kBlock = SoftmaxKernels::kBlockRows;
    scratch_.resize(team_size());
    const size_t grain = round_up(divide_up(kRowsPerTask, n_classes_), kBlock);
    parallel_ranges(targets_.n_rows, grain, [&](size_t begin, size_t end, size_t thread) {
      float* scratch = scratch_[thread].reserve(kBlock * n_classes_);
      for (size_t first = begin; first < end; first += kBlock) {
        const ClassRows rows = class_rows(targets_, margins, first, std::min(end, first + kBlock));
        kernels<SoftmaxKernels>().derivatives(rows, scratch, &pairs[first]);
      }
    });
    return {.saturates = true};
  }

 private:
  Targets targets_;
  size_t n_classes_;
  std::vector<Buffer<float>> scratch_;
};

class ClassMetric final : public Metric {
 public:
  using Kernel = void (*)(const ClassRows&, double*);

  ClassMetric(Kernel kernel, const Targets& targets)
      : kernel_(kernel), targets_(targets), mean_(targets) {}

  double evaluate(std::span<const double> margins) override {
    return mean_([&](size_t begin, size_t end, size_t /*thread*/, const auto& add) {
      alignas(64) double values[kSumBlock];
      kernel_(class_rows(targets_, margins, begin, end), values);
      add(values);
    });
  }

 private:
  Kernel kernel_;
  Targets targets_;
  RowMean mean_;
};

}  // namespace

std::unique_ptr<Objective> make_softmax(const Targets& targets, const LossOptions& options) {
  return std::make_unique<Softmax>(targets, options.n_outputs);
}

std::unique_ptr<Metric> make_class_log_loss(const Targets& targets,
                                            const LossOptions& /*options*/) {
  return std::make_unique<ClassMetric>(kernels<SoftmaxKernels>().log_losses, targets);
}

std::unique_ptr<Metric> make_class_error(const Targets& targets, const LossOptions& /*options*/) {
  return std::make_unique<ClassMetric>(kernels<SoftmaxKernels>().errors, targets);
}

}  // namespace hornbeam
