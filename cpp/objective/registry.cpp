#include "objective/registry.h"

#include "objective/pointwise.h"
#include "objective/softmax.h"

namespace hornbeam {
namespace {

template <class Product>
struct Entry {
  std::string_view name;
  std::unique_ptr<Product> (*make)(const Targets&, const LossOptions&);
};

// Those that look at one margin at a time are listed in pointwise_kernels.cpp.
constexpr Entry<Objective> kObjectives[] = {
    {"softmax", make_softmax},
};

constexpr Entry<Metric> kMetrics[] = {
    {"mlogloss", make_class_log_loss},
    {"merror", make_class_error},
};

}  // namespace

std::unique_ptr<Objective> make_objective(std::string_view name, const Targets& targets,
                                          const LossOptions& options) {
  for (const auto& entry : kObjectives) {
    if (entry.name == name) return entry.make(targets, options);
  }
  return std::make_unique<PointwiseObjective>(name, targets, options);
}

std::unique_ptr<Metric> make_metric(std::string_view name, const Targets& targets,
                                    const LossOptions& options) {
  for (const auto& entry : kMetrics) {
    if (entry.name == name) return entry.make(targets, options);
  }
  return make_pointwise_metric(name, targets, options);
}

}  // namespace hornbeam
