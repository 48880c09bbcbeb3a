// Cox's proportional hazards. A label is a time: positive for an event, negated if censored.
#pragma once

#include <memory>

#include "objective/metric.h"
#include "objective/objective.h"
#include "objective/options.h"

namespace hornbeam {

std::unique_ptr<Objective> make_cox(const Targets& targets, const LossOptions& options);
std::unique_ptr<Metric> make_cox_likelihood(const Targets& targets, const LossOptions& options);

}  // namespace hornbeam
