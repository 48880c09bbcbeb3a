// Which columns a node may split on: those drawn for its tree, its level and itself, and allowed
// by the interaction constraints.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/random.h"
#include "grow/node.h"
#include "grow/options.h"

namespace hornbeam {

struct ColumnChoice {
  // The chosen columns, and after them the others of the level.
  std::vector<uint32_t> columns;
  size_t n_chosen = 0;

  std::span<const uint32_t> chosen() const { return std::span(columns).first(n_chosen); }
};

class ColumnSampler {
 public:
  ColumnSampler(const GrowOptions& options, size_t n_columns);

  // False if every node may use every column.
  bool restricts() const {
    return n_per_node_ < n_columns_ || !options_.interaction_constraints.empty();
  }
  size_t n_per_node() const { return n_per_node_; }

  void start_tree(Random random);
  std::span<const uint32_t> tree_columns() const { return tree_columns_; }
  void choose(const Node& node, ColumnChoice& choice) const;
  // Draws one more of the level's columns, and returns it.
  std::span<const uint32_t> choose_another(const Node& node, ColumnChoice& choice) const;

 private:
  void draw(std::span<uint32_t> columns, size_t count, Random random) const;
  void keep_interacting(const Node& node, ColumnChoice& choice) const;

  const GrowOptions& options_;
  size_t n_columns_;
  size_t n_per_tree_;
  size_t n_per_level_;
  size_t n_per_node_;
  Random level_random_;
  std::vector<uint32_t> tree_columns_;
};

}  // namespace hornbeam
