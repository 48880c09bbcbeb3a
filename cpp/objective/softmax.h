// Several classes, with a margin for each. Labels are whole numbers below options.n_outputs.
#pragma once

#include <memory>

#include "objective/metric.h"
#include "objective/objective.h"
#include "objective/options.h"

namespace hornbeam {

std::unique_ptr<Objective> make_softmax(const Targets& targets, const LossOptions& options);
std::unique_ptr<Metric> make_class_log_loss(const Targets& targets, const LossOptions& options);
std::unique_ptr<Metric> make_class_error(const Targets& targets, const LossOptions& options);

}  // namespace hornbeam
