// Metrics that move a threshold through the scores: the areas under the ROC and precision-recall
// curves, and the approximate median significance.
#pragma once

#include <memory>

#include "objective/metric.h"
#include "objective/objective.h"
#include "objective/options.h"

namespace hornbeam {

std::unique_ptr<Metric> make_roc_area(const Targets& targets, const LossOptions& options);
std::unique_ptr<Metric> make_precision_area(const Targets& targets, const LossOptions& options);
std::unique_ptr<Metric> make_significance(const Targets& targets, const LossOptions& options);

}  // namespace hornbeam
