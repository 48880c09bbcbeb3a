#include "boost/dropout.h"

#include <numeric>

namespace hornbeam {

Dropout::Dropout(std::span<const double> tree_weights, const BoostOptions& options, Random random) {
  const bool possible = !tree_weights.empty() && (options.rate_drop > 0 || options.one_drop);
  if (!possible || random.child(0).uniform(0) < options.skip_drop) return;
  const auto n_trees = static_cast<double>(tree_weights.size());
  const double mean = std::accumulate(tree_weights.begin(), tree_weights.end(), 0.) / n_trees;
  const auto share = [&](size_t tree) {
    return options.weighted_drop ? tree_weights[tree] / mean : 1;
  };
  for (size_t tree = 0; tree < tree_weights.size(); ++tree) {
    if (random.child(1).uniform(tree) < options.rate_drop * share(tree)) trees.push_back(tree);
  }
  if (trees.empty() && options.one_drop) {
    size_t tree = 0;
    double point = random.child(2).uniform(0) * n_trees;
    for (; tree + 1 < tree_weights.size() && point >= share(tree); ++tree) point -= share(tree);
    trees.push_back(tree);
  }
  if (trees.empty()) return;
  const double count = options.normalize_forest ? 1 : static_cast<double>(trees.size());
  new_weight = 1 / (count + options.learning_rate / static_cast<double>(options.num_parallel_tree));
  dropped_factor = count * new_weight;
}

}  // namespace hornbeam
