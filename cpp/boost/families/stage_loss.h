// What gradient boosting asks of a loss: residuals to fit, and the best step for each leaf.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "boost/families/resampling.h"
#include "boost/families/rows.h"
#include "boost/families/stage_kernels.h"
#include "boost/families/tree_fitter.h"

namespace hornbeam {

// The training rows come first, and the validation rows after them.
struct StageRows {
  size_t n_training;
  Weights weights;
  Bag bag;  // empty for all rows
  RowTable labels;
  RowTable margins;
  RowTable residuals;
  RowTable curvatures;  // no outputs unless the loss takes Newton steps
  RowTable losses;

  size_t n_rows() const { return labels.n_rows(); }
};

class StageLoss {
 public:
  virtual ~StageLoss() = default;

  virtual bool takes_newton_steps() const { return false; }

  // Fills residuals, curvatures and losses from the margins. Returns the largest absolute residual.
  virtual double evaluate(StageRows& rows) = 0;

  // Called before each stage. Returns whether the loss has changed.
  virtual bool retune(const StageRows& /*rows*/) { return false; }

  // Sets the leaves' values, which arrive as mean residuals or as Newton steps.
  virtual void search_leaves(const StageRows& rows, size_t output, std::span<const uint32_t> leaves,
                             FittedTree& tree) = 0;
};

// `level` is the quantile to predict, or the one that sets Huber's delta.
std::unique_ptr<StageLoss> make_stage_loss(LossKind kind, double level);

}  // namespace hornbeam
