// The heart of AdaBoost, for the engine's trees and for any other weak learner alike.
//
// SAMME (Zhu, Zou, Rosset and Hastie, 2009) and R2 (Drucker, 1997) are one rule. A learner gives
// each row a loss L between 0 and 1, and e is the weighted mean of L. The learner's weight is
// a = learning_rate * (log((1 - e) / e) + log(K - 1)), with K = 2 for R2, and each row's weight is
// multiplied by exp(a L).
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/parallel.h"
#include "boost/families/reweighting_kernels.h"
#include "boost/families/rows.h"
#include "data/weights.h"

namespace hornbeam {

enum class Verdict : uint8_t {
  useful,    // keep the learner and go on
  perfect,   // keep it and stop
  overflow,  // keep it and stop: the next weights are beyond float64
  too_weak,  // drop it and stop
};

struct AdaBoostOptions {
  size_t n_classes = 0;  // 0 for regression
  ErrorShape shape = ErrorShape::linear;
  double learning_rate = 1;
};

class Reweighter {
 public:
  Reweighter(size_t n_rows, std::span<const double> sample_weights, const AdaBoostOptions& options);

  // Judges a learner and reweights the rows. fill(begin, end, errors) writes errors[begin:end]:
  // 1 for a wrong class and otherwise 0, or the absolute error. Errors up to `noise` count as none.
  Verdict judge(Callback<size_t, size_t, double*> fill, double noise = 0);

  // A row's weight is its sample weight times this. Their weighted mean is 1.
  std::span<const double> factors() const { return factors_[0]; }
  const Weights& sample_weights() const { return sample_weights_; }
  const AdaBoostOptions& options() const { return options_; }

  // The rows' weights, which sum to 1.
  void write_weights(std::span<double> weights) const;

  // One for each learner that was kept.
  std::vector<double> learner_weights;
  std::vector<double> learner_errors;

 private:
  double mean_loss(Callback<size_t, size_t, double*> fill, double noise);
  Verdict reweight(double error, double learner_weight);

  AdaBoostOptions options_;
  size_t n_rows_;
  Weights sample_weights_;
  double total_weight_;
  double least_factor_;
  RowTable factors_;
  RowTable losses_;
};

}  // namespace hornbeam
