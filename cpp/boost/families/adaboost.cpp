#include "boost/families/adaboost.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "boost/families/resampling.h"

namespace hornbeam {
namespace {

Ensemble empty_ensemble(size_t n_features, size_t n_classes) {
  const size_t n_outputs = std::max<size_t>(n_classes, 1);
  return {n_features, n_outputs, n_outputs};
}

}  // namespace

AdaBoost::AdaBoost(const Dataset& dataset, const TreeRules& rules, std::span<const int32_t> classes,
                   std::span<const double> targets, Reweighter& reweighter, uint64_t seed)
    : classes_(classes),
      targets_(targets, dataset.n_rows(), reweighter.sample_weights().values),
      reweighter_(reweighter),
      random_(seed),
      fitter_(dataset, rules),
      ensemble_(empty_ensemble(dataset.n_columns(), reweighter.options().n_classes)),
      chances_(targets.size()),
      counts_(targets.size()) {}

Verdict AdaBoost::advance(size_t n_rounds) {
  const size_t n_classes = reweighter_.options().n_classes;
  Verdict verdict = Verdict::useful;
  for (size_t step = 0; step < n_rounds && verdict == Verdict::useful; ++step) {
    check_interrupt();
    const size_t round = ensemble_.forest.n_trees();
    const Random random = random_.child(round);
    FittedTree tree = n_classes == 0
                          ? fit_to_resample(random)
                          : fitter_.classify(classes_, n_classes, reweighter_.factors().data(),
                                             reweighter_.sample_weights(), random);
    verdict = n_classes == 0 ? judge_values(tree) : judge_votes(tree);
    if (verdict == Verdict::too_weak && round > 0) break;  // a first tree is better than none
    if (n_classes == 0) targets_.restore(tree);
    ensemble_.add(tree, 0, 1);
    ensemble_.forest.end_round();
  }
  return verdict;
}

FittedTree AdaBoost::fit_to_resample(Random random) {
  reweighter_.write_weights(chances_);
  draw_bootstrap(chances_, counts_.size(), random.child(0), counts_);
  return fitter_.regress(targets_.responses(), Weights(counts_), {}, random.child(1));
}

Verdict AdaBoost::judge_votes(const Tree& tree) {
  std::vector<int32_t> node_votes(tree.n_nodes());
  for (size_t node = 0; node < tree.n_nodes(); ++node) {
    const double* shares = &tree.value[node * tree.leaf_size];
    node_votes[node] =
        static_cast<int32_t>(std::max_element(shares, shares + tree.leaf_size) - shares);
  }
  const int32_t* votes = node_votes.data();
  const int32_t* classes = classes_.data();
  const uint32_t* leaves = fitter_.leaves().data();
  return reweighter_.judge([=](size_t begin, size_t end, double* errors) {
    constexpr double kErrors[] = {0, 1};  // a lookup, because a branch would be mispredicted
    for (size_t row = begin; row < end; ++row) {
      errors[row] = kErrors[votes[leaves[row]] != classes[row] ? 1 : 0];
    }
  });
}

Verdict AdaBoost::judge_values(const Tree& tree) {
  const Responses targets = targets_.responses();
  const double* values = tree.value.data();
  const uint32_t* leaves = fitter_.leaves().data();
  const auto fill = [=](size_t begin, size_t end, double* errors) {
    for (size_t row = begin; row < end; ++row) {
      errors[row] = std::abs(values[leaves[row]] - targets.values[row]);
    }
  };
  return reweighter_.judge(fill, targets.largest * 0x1p-50);  // the rounding of a leaf's mean
}

}  // namespace hornbeam
