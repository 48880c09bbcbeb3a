#include "boost/families/stage_loss.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/exact_sum.h"
#include "base/selection.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

class BuiltInLoss final : public StageLoss {
 public:
  BuiltInLoss(LossKind kind, double level) : kind_(kind), level_(level), parameter_(level) {}

  bool takes_newton_steps() const override {
    return kind_ == LossKind::binomial || kind_ == LossKind::multinomial ||
           kind_ == LossKind::exponential;
  }

  double evaluate(StageRows& rows) override {
    const StageArrays arrays{
        .labels = rows.labels[0].data(),
        .margins = rows.margins[0].data(),
        .residuals = rows.residuals[0].data(),
        .curvatures = takes_newton_steps() ? rows.curvatures[0].data() : nullptr,
        .losses = rows.losses[0].data(),
        .n_outputs = rows.margins.n_outputs(),
        .stride = rows.margins.stride()};
    return largest_over_rows(rows.n_rows(), [&](size_t begin, size_t end) {
      return kernels<StageKernels>().evaluate(kind_, parameter_, arrays, begin, end);
    });
  }

  bool retune(const StageRows& rows) override {
    if (kind_ != LossKind::huber) return false;
    double* sizes = errors_.reserve(rows.n_training);
    const auto labels = rows.labels[0];
    const auto margins = rows.margins[0];
    for_rows(rows.n_training, [&](size_t begin, size_t end, size_t) {
      for (size_t row = begin; row < end; ++row) sizes[row] = std::abs(labels[row] - margins[row]);
    });
    const auto weights = weights_between(rows.weights.values, 0, rows.n_training);
    parameter_ = weighted_quantile({sizes, rows.n_training}, weights, level_);
    return true;
  }

  void search_leaves(const StageRows& rows, size_t /*output*/, std::span<const uint32_t> leaves,
                     FittedTree& tree) override {
    if (kind_ == LossKind::multinomial) {
      const auto n_classes = static_cast<double>(rows.margins.n_outputs());
      for (double& value : tree.value) value *= (n_classes - 1) / n_classes;
    }
    if (kind_ == LossKind::squared_error || takes_newton_steps()) return;

    const std::vector<size_t> ends = group_errors(rows, leaves, tree);
    parallel_for(tree.n_nodes(), [&](size_t node, size_t) {
      if (!tree.is_leaf(node)) return;
      const auto size = static_cast<size_t>(tree.n_rows[node]);
      const size_t begin = ends[node] - size;
      const auto weights = rows.weights.uniform() ? std::span<const double>()
                                                  : std::span(&grouped_weights_[begin], size);
      tree.value[node] = best_step({&errors_[begin], size}, weights);
    });
  }

 private:
  // Lays out the errors and weights of the rows in the bag leaf by leaf, and says where each ends.
  std::vector<size_t> group_errors(const StageRows& rows, std::span<const uint32_t> leaves,
                                   const FittedTree& tree) {
    std::vector<size_t> cursors(tree.n_nodes());
    size_t n_grouped = 0;
    for (size_t node = 0; node < tree.n_nodes(); ++node) {
      cursors[node] = n_grouped;
      if (tree.is_leaf(node)) n_grouped += static_cast<size_t>(tree.n_rows[node]);
    }
    double* errors = errors_.reserve(rows.n_training);
    double* weights = grouped_weights_.reserve(rows.weights.values.size());
    const double* labels = rows.labels[0].data();
    const double* margins = rows.margins[0].data();
    for_each_in_bag(rows.bag, rows.n_training, [&](size_t row) {
      const size_t at = cursors[leaves[row]]++;
      errors[at] = labels[row] - margins[row];
      if (!rows.weights.uniform()) weights[at] = rows.weights.values[row];
    });
    return cursors;
  }

  double best_step(std::span<double> errors, std::span<const double> weights) const {
    if (kind_ == LossKind::quantile) return weighted_quantile(errors, weights, level_);
    const double median = weighted_quantile(errors, weights, 0.5);
    if (kind_ == LossKind::absolute_error) return median;
    for (double& error : errors)
      error = std::min(std::max(error - median, -parameter_), parameter_);
    return median + exact_sum(errors, weights) / total_weight(errors.size(), weights);
  }

  LossKind kind_;
  double level_;
  double parameter_;
  Buffer<double> errors_;
  Buffer<double> grouped_weights_;
};

}  // namespace

std::unique_ptr<StageLoss> make_stage_loss(LossKind kind, double level) {
  return std::make_unique<BuiltInLoss>(kind, level);
}

}  // namespace hornbeam
