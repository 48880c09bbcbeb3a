// LambdaMART (Burges, 2010): a logistic loss on pairs of rows within a query, each weighted by what
// swapping the two would do to a ranking metric.
#pragma once

#include <memory>

#include "objective/objective.h"
#include "objective/options.h"
#include "objective/ranking/rank_kernels.h"

namespace hornbeam {

std::unique_ptr<Objective> make_lambdamart_with(SwapCost cost, const Targets& targets,
                                                const LossOptions& options);

template <SwapCost Cost>
std::unique_ptr<Objective> make_lambdamart(const Targets& targets, const LossOptions& options) {
  return make_lambdamart_with(Cost, targets, options);
}

}  // namespace hornbeam
