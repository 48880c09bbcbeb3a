// Weighted means over queries.
#pragma once

#include <memory>

#include "objective/metric.h"
#include "objective/objective.h"
#include "objective/options.h"

namespace hornbeam {

// Rows with equal scores are ranked in their own order.
std::unique_ptr<Metric> make_ndcg(const Targets& targets, const LossOptions& options);
std::unique_ptr<Metric> make_average_precision(const Targets& targets, const LossOptions& options);
std::unique_ptr<Metric> make_precision(const Targets& targets, const LossOptions& options);

// The share of pairs with different labels that are in order, with ties as half: for two labels,
// the area under the ROC curve. These two leave out a query whose labels are all the same.
std::unique_ptr<Metric> make_concordance(const Targets& targets, const LossOptions& options);
std::unique_ptr<Metric> make_query_precision_area(const Targets& targets,
                                                  const LossOptions& options);

}  // namespace hornbeam
