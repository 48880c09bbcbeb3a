// Objectives and metrics by name. The arrays behind `targets` must outlive the result. Both
// functions use the current team and the Collective.
#pragma once

#include <memory>
#include <string_view>

#include "objective/metric.h"
#include "objective/objective.h"
#include "objective/options.h"

namespace hornbeam {

std::unique_ptr<Objective> make_objective(std::string_view name, const Targets& targets,
                                          const LossOptions& options);

std::unique_ptr<Metric> make_metric(std::string_view name, const Targets& targets,
                                    const LossOptions& options);

}  // namespace hornbeam
