// AdaBoost with the engine's own trees.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "boost/families/centred_targets.h"
#include "boost/families/reweighting.h"
#include "boost/families/tree_fitter.h"

namespace hornbeam {

class AdaBoost {
 public:
  // Takes either `classes` or `targets`. Its trees have weight 1, and class shares or means in
  // their leaves; the reweighter has their weights.
  AdaBoost(const Dataset& dataset, const TreeRules& rules, std::span<const int32_t> classes,
           std::span<const double> targets, Reweighter& reweighter, uint64_t seed);

  // Stops early at any verdict but `useful`, and returns the last.
  Verdict advance(size_t n_rounds);

  const Ensemble& ensemble() const { return ensemble_; }

 private:
  Verdict judge_votes(const Tree& tree);
  Verdict judge_values(const Tree& tree);
  FittedTree fit_to_resample(Random random);

  std::span<const int32_t> classes_;
  CentredTargets targets_;
  Reweighter& reweighter_;
  Random random_;
  TreeFitter fitter_;
  Ensemble ensemble_;
  Buffer<double> chances_;
  Buffer<double> counts_;
};

}  // namespace hornbeam
