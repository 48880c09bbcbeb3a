#pragma once

#include <memory>

#include "objective/objective.h"
#include "objective/options.h"

namespace hornbeam {

// Several expectiles behind Link::chained, as XGBoost learns them.
std::unique_ptr<Objective> make_chained_expectiles(const Targets& targets,
                                                   const LossOptions& options);

}  // namespace hornbeam
