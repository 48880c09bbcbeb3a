#include "grow/column_sampler.h"

#include <algorithm>
#include <numeric>

#include "simd/elementary.h"

namespace hornbeam {
namespace {

size_t share_of(size_t count, double rate) {
  // The margin makes 0.29 of 100 come to 29.
  const auto share = static_cast<size_t>(rate * static_cast<double>(count) * (1 + 1e-9));
  return std::min(count, std::max<size_t>(share, 1));
}

}  // namespace

ColumnSampler::ColumnSampler(const GrowOptions& options, size_t n_columns)
    : options_(options),
      n_columns_(n_columns),
      n_per_tree_(share_of(n_columns, options.colsample_bytree)),
      n_per_level_(share_of(n_per_tree_, options.colsample_bylevel)),
      n_per_node_(options.columns_per_node > 0 ? std::min(options.columns_per_node, n_per_level_)
                                               : share_of(n_per_level_, options.colsample_bynode)) {
}

// Moves `count` columns, drawn without replacement, to the front.
void ColumnSampler::draw(std::span<uint32_t> columns, size_t count, Random random) const {
  if (count >= columns.size()) return;
  if (options_.feature_weights.empty()) {
    for (size_t place = 0; place < count; ++place) {
      const uint32_t step = random.below(static_cast<uint32_t>(columns.size() - place), place);
      std::swap(columns[place], columns[place + step]);
    }
    return;
  }
  // A race in which each column's time is exponential, at the rate of its weight.
  std::vector<std::pair<double, uint32_t>> times;
  for (const uint32_t column : columns) {
    const double rate = std::max(options_.feature_weights[column], 1e-300);
    times.emplace_back(-portable_log(1 - random.uniform(column)) / rate, column);
  }
  std::ranges::sort(times);
  std::ranges::transform(times, columns.begin(), [](const auto& time) { return time.second; });
}

void ColumnSampler::start_tree(Random random) {
  level_random_ = random.child(1);
  if (tree_columns_.size() == n_columns_) return;
  tree_columns_.resize(n_columns_);
  std::iota(tree_columns_.begin(), tree_columns_.end(), 0);
  draw(tree_columns_, n_per_tree_, random.child(0));
  tree_columns_.resize(n_per_tree_);
}

void ColumnSampler::choose(const Node& node, ColumnChoice& choice) const {
  choice.columns = tree_columns_;
  draw(choice.columns, n_per_level_, level_random_.child(node.depth));
  choice.columns.resize(n_per_level_);
  draw(choice.columns, n_per_node_, node.random);
  choice.n_chosen = n_per_node_;
  if (!options_.interaction_constraints.empty() && node.parent) keep_interacting(node, choice);
}

std::span<const uint32_t> ColumnSampler::choose_another(const Node& node,
                                                        ColumnChoice& choice) const {
  const auto rest = std::span(choice.columns).subspan(choice.n_chosen++);
  draw(rest, 1, node.random.child(choice.n_chosen));
  return rest.first(1);
}

// The columns on the path, and those of every group that holds the whole path.
void ColumnSampler::keep_interacting(const Node& node, ColumnChoice& choice) const {
  std::vector<uint32_t> path;
  for (const Node* above = node.parent; above != nullptr; above = above->parent) {
    path.push_back(above->split.column);
  }
  std::ranges::sort(path);
  path.erase(std::unique(path.begin(), path.end()), path.end());
  std::vector<bool> allowed(n_columns_);
  for (const uint32_t column : path) allowed[column] = true;
  for (const auto& group : options_.interaction_constraints) {
    if (!std::ranges::includes(group, path)) continue;
    for (const uint32_t column : group) allowed[column] = true;
  }
  choice.columns.resize(choice.n_chosen);
  std::erase_if(choice.columns, [&](uint32_t column) { return !allowed[column]; });
  choice.n_chosen = choice.columns.size();
}

}  // namespace hornbeam
