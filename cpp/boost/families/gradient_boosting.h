// Friedman's gradient boosting machine (2001): trees fit the negative gradient by least squares,
// and then each leaf takes the step that is best for the loss itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "boost/families/stage_loss.h"

namespace hornbeam {

struct StageOptions {
  double learning_rate = 0.1;
  uint64_t seed = 0;
  size_t first_stage = 0;
  size_t n_training = 0;  // any further rows are for validation
  size_t n_drawn = 0;     // the rows of each stage's subsample, or 0 for no subsample
  // Training stops when the validation loss is not `tolerance` below any of the last `patience`.
  size_t patience = 0;
  double tolerance = 0;
};

// Mean losses after each stage. Those out of the bag need a subsample.
struct StageScores {
  std::vector<double> in_bag;
  std::vector<double> out_of_bag;
  double out_of_bag_at_start = 0;
};

class GradientBoosting {
 public:
  // `margins` is [output][row]. `weights` is borrowed, and is empty or positive.
  GradientBoosting(const Dataset& dataset, const TreeRules& rules, std::unique_ptr<StageLoss> loss,
                   std::span<const double> labels, std::span<const double> weights,
                   std::span<const double> margins, const StageOptions& options);

  // Returns whether validation has stopped the training.
  bool advance(size_t n_stages);

  // Leaves hold whole steps, and each tree's weight is the learning rate.
  const Ensemble& ensemble() const { return ensemble_; }
  const StageScores& scores() const { return scores_; }
  const RowTable& margins() const { return rows_.margins; }

 private:
  void evaluate();
  void add_stage();
  void add_tree(size_t output, Random random);
  double mean_loss(size_t begin, size_t end) const;
  double mean_loss_by_bag(bool inside) const;
  bool has_stalled();

  StageOptions options_;
  std::unique_ptr<StageLoss> loss_;
  StageRows rows_;
  TreeFitter fitter_;
  Ensemble ensemble_;
  StageScores scores_;
  std::vector<double> validation_losses_;
  double largest_residual_ = 0;
};

}  // namespace hornbeam
