#include "objective/registry.h"

#include "objective/chained_expectiles.h"
#include "objective/cox.h"
#include "objective/metrics/thresholds.h"
#include "objective/pointwise.h"
#include "objective/ranking/lambdamart.h"
#include "objective/ranking/query_metrics.h"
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
    {"chained_expectiles", make_chained_expectiles},
    {"cox", make_cox},
    {"rank_pairwise", make_lambdamart<SwapCost::constant>},
    {"rank_ndcg", make_lambdamart<SwapCost::ndcg>},
    {"rank_map", make_lambdamart<SwapCost::average_precision>},
};

constexpr Entry<Metric> kMetrics[] = {
    {"mlogloss", make_class_log_loss},
    {"merror", make_class_error},
    {"auc", make_roc_area},
    {"aucpr", make_precision_area},
    {"ams", make_significance},
    {"cox-nloglik", make_cox_likelihood},
    {"ndcg", make_ndcg},
    {"map", make_average_precision},
    {"pre", make_precision},
    {"auc by query", make_concordance},
    {"aucpr by query", make_query_precision_area},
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
