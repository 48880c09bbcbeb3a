#pragma once

#include <memory>
#include <string_view>

#include "base/buffer.h"
#include "objective/metric.h"
#include "objective/objective.h"
#include "objective/options.h"
#include "objective/pointwise_kernels.h"

namespace hornbeam {

// The rows that one task takes. Fewer are not worth waking a thread for.
constexpr size_t kRowsPerTask = 16384;

LossContext context_of(const LossOptions& options, size_t output);

// Rows [begin, end) with the labels of `output`: its own column if each output has one, or else the
// first, with the last as the upper ends of intervals. `margins` starts at row `begin`.
RowRange rows_of(const Targets& targets, size_t n_outputs, size_t output, const double* margins,
                 size_t begin, size_t end);

// Any loss of pointwise_kernels.cpp.
class PointwiseObjective : public Objective {
 public:
  PointwiseObjective(std::string_view name, const Targets& targets, const LossOptions& options);

  size_t n_outputs() const override { return options_.n_outputs; }
  std::vector<double> intercept() const override;
  const Weights& weights() const override { return targets_.weights; }
  PairTraits derivatives(std::span<const double> margins, size_t round,
                         std::span<Pair> pairs) override;

 protected:
  // The pairs of rows [begin, end) of one output. `margins` and `pairs` start at row `begin`.
  void fill(const LossContext& context, size_t output, const double* margins, size_t begin,
            size_t end, Pair* pairs) const;
  LossContext context(size_t output) const;
  PairTraits traits() const;

 private:
  // One output's margins: an array, or the same for every row.
  struct Margins {
    const double* values;
    bool constant;
    const double* from(size_t row) const { return constant ? values : values + row; }
  };

  void weigh_positives();
  bool scales_pairs() const { return options_.scale_pos_weight != 1 && targets_.n_labels > 1; }
  std::span<const double> labels(size_t output) const;
  double start(size_t output) const;
  double newton_step_from(double margin, size_t output) const;
  LossContext context_at(Margins margins, size_t output) const;

  const PointwiseLoss& loss_;
  Targets targets_;
  LossOptions options_;
  Buffer<double> scaled_weights_;
  double total_weight_ = 0;
  double residual_unit_ = 1;
  double typical_label_ = 1;
  double label_skew_ = 0;
};

// Any metric of pointwise_kernels.cpp.
std::unique_ptr<Metric> make_pointwise_metric(std::string_view name, const Targets& targets,
                                              const LossOptions& options);

}  // namespace hornbeam
