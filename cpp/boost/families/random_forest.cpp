#include "boost/families/random_forest.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "boost/families/centred_targets.h"
#include "boost/families/resampling.h"

namespace hornbeam {
namespace {

// Scales the counts so that every class that was drawn has the same total, in each labelling.
void balance(std::span<const int32_t> labellings, size_t n_draws, std::span<double> counts) {
  const size_t n_rows = counts.size();
  const std::vector<double> drawn(counts.begin(), counts.end());
  for (size_t first = 0; first < labellings.size(); first += n_rows) {
    const auto classes = labellings.subspan(first, n_rows);
    std::vector<double> totals(static_cast<size_t>(std::ranges::max(classes)) + 1);
    for (size_t row = 0; row < n_rows; ++row) totals[classes[row]] += drawn[row];
    const auto n_present = std::ranges::count_if(totals, [](double total) { return total > 0; });
    const double share = static_cast<double>(n_draws) / static_cast<double>(n_present);
    for (size_t row = 0; row < n_rows; ++row) {
      counts[row] *= share / std::max(1.0, totals[classes[row]]);
    }
  }
}

// What one thread needs to grow trees.
class Planter {
 public:
  Planter(const Dataset& dataset, const TreeRules& rules, const ForestTask& task,
          const CentredTargets& targets)
      : task_(task), targets_(targets), fitter_(dataset, rules), counts_(dataset.n_rows()) {}

  FittedTree grow(size_t index) {
    const Random random = Random(task_.sampling.seed).child(index).child(1);
    const Weights weights(weights_of(index));
    if (task_.n_classes > 0) {
      return fitter_.classify(task_.classes, task_.n_classes, nullptr, weights, random);
    }
    FittedTree tree = fitter_.regress(targets_.responses(), weights, {}, random);
    targets_.restore(tree);
    return tree;
  }

 private:
  std::span<const double> weights_of(size_t index) {
    const ForestSampling& sampling = task_.sampling;
    if (sampling.n_draws == 0) return sampling.weights;
    sampling.draw(index, counts_);
    if (!task_.balanced_classes.empty()) balance(task_.balanced_classes, sampling.n_draws, counts_);
    return counts_;
  }

  const ForestTask& task_;
  const CentredTargets& targets_;
  TreeFitter fitter_;
  Buffer<double> counts_;
};

}  // namespace

void ForestSampling::draw(size_t tree, std::span<double> counts) const {
  draw_bootstrap(weights, n_draws, Random(seed).child(tree).child(0), counts);
}

Ensemble grow_random_forest(const Dataset& dataset, TreeRules rules, const ForestTask& task,
                            size_t first_tree, size_t n_trees) {
  rules.grow.shuffle_ties = rules.grow.keep_leaf_rows = true;
  const CentredTargets targets(task.targets, dataset.n_rows(), task.sampling.weights);
  const size_t n_outputs = task.n_classes > 0 ? task.n_classes : targets.n_outputs();
  Ensemble ensemble(dataset.n_columns(), n_outputs, n_outputs);

  // A tree joins the ensemble as soon as those before it have, so that few are held twice.
  std::vector<std::unique_ptr<FittedTree>> waiting(n_trees);
  std::mutex joining;
  std::vector<std::optional<Planter>> planters(team_size());
  std::atomic<size_t> n_started = 0;  // in order, whichever thread is free
  parallel_for(n_trees, [&](size_t /*task*/, size_t thread) {
    const size_t index = n_started++;
    if (!planters[thread]) planters[thread].emplace(dataset, rules, task, targets);
    auto tree = std::make_unique<FittedTree>(planters[thread]->grow(first_tree + index));
    const std::scoped_lock lock(joining);
    if (index == 0) ensemble.expect(*tree, n_trees);
    waiting[index] = std::move(tree);
    for (size_t next = ensemble.forest.n_trees(); next < n_trees && waiting[next]; ++next) {
      ensemble.add(*std::exchange(waiting[next], nullptr), 0, 1);
      ensemble.forest.end_round();
    }
  });
  return ensemble;
}

}  // namespace hornbeam
