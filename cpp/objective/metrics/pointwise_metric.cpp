#include <cmath>
#include <string>

#include "base/error.h"
#include "objective/block_linker.h"
#include "objective/metrics/row_mean.h"
#include "objective/pointwise.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

// The variant that reads the margins of `link` if there is one, or the general one, or null.
const PointwiseMetric* find_metric(std::string_view name, Link link) {
  const PointwiseKernels& table = kernels<PointwiseKernels>();
  const PointwiseMetric* general = nullptr;
  for (const PointwiseMetric& metric : std::span(table.metrics, table.n_metrics)) {
    if (name != metric.name) continue;
    if (metric.link == link) return &metric;
    if (metric.link == Link::identity) general = &metric;
  }
  return general;
}

// The mean over rows and outputs.
class MeanOfValues final : public Metric {
 public:
  MeanOfValues(const PointwiseMetric& kernel, const Targets& targets, const LossOptions& options,
               double constant)
      : kernel_(kernel),
        targets_(targets),
        options_(options),
        constant_(constant),
        mean_(targets),
        linker_(kernel.link == options.link ? Link::identity : options.link, options.n_outputs) {}

  double evaluate(std::span<const double> margins) override {
    const size_t width = linked_width(options_.link, options_.n_outputs);
    linker_.prepare();
    const double total = mean_([&](size_t begin, size_t end, size_t thread, const auto& add) {
      const auto [predictions, stride] = linker_(margins, begin, end, thread);
      alignas(64) double values[kSumBlock];
      for (size_t output = 0; output < width; ++output) {
        kernel_.values(context_of(options_, output),
                       rows_of(targets_, width, output, predictions + output * stride, begin, end),
                       values);
        add(values);
      }
    });
    const double mean = total / static_cast<double>(width) + constant_;
    return kernel_.root ? std::sqrt(mean) : mean;
  }

 private:
  const PointwiseMetric& kernel_;
  Targets targets_;
  LossOptions options_;
  double constant_;
  RowMean mean_;
  BlockLinker linker_;
};

// The part of a metric that depends only on the labels, which is worked out once.
double constant_part(std::string_view name, const Targets& targets) {
  const PointwiseMetric* kernel = find_metric(std::string(name) + " constant", Link::identity);
  if (kernel == nullptr) return 0;
  LossOptions options;
  options.n_outputs = targets.n_labels;
  return MeanOfValues(*kernel, targets, options, 0).evaluate(targets.labels);
}

}  // namespace

std::unique_ptr<Metric> make_pointwise_metric(std::string_view name, const Targets& targets,
                                              const LossOptions& options) {
  const PointwiseMetric* kernel = find_metric(name, options.link);
  require(kernel != nullptr, "The engine has no metric named '", name, "'.");
  return std::make_unique<MeanOfValues>(*kernel, targets, options, constant_part(name, targets));
}

}  // namespace hornbeam
