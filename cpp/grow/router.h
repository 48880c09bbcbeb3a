// Sends every row of a Dataset down a tree: for training and evaluation rows alike.
//
// A block of rows carries a byte label each. The heaviest 255 splits each relabel the whole block
// with a few vector operations; only rows that go deeper walk on one by one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/weights.h"
#include "grow/row_test.h"
#include "model/tree.h"

namespace hornbeam {

class Router {
 public:
  // No threshold may fall among the values of one of the dataset's bins.
  Router(const Dataset& dataset, const Tree& tree);

  void find_leaves(std::span<uint32_t> leaf_of_row) const;
  // margins[output][row] += factor * leaf value, for the tree's leaf_size outputs.
  void add_values(double factor, double* margins) const;
  // Likewise, and returns the weight that reaches each leaf, in some unit. Other nodes get 0.
  std::vector<int64_t> add_values_and_weigh(double factor, double* margins,
                                            const Weights& weights) const;

 private:
  struct Step {
    uint32_t test;
    uint8_t from;
    uint8_t to;
  };

  void plan_steps();
  template <class Visit>
  void for_each_block(const Visit& visit) const;
  void walk_on(size_t first_row, size_t n_rows, const uint8_t* labels, uint32_t* nodes) const;
  std::vector<double> values_by_label(double factor) const;
  template <class Label>
  void add_block(const double* values, size_t first_row, std::span<const Label> labels,
                 double* margins) const;
  size_t n_labels() const { return deep_ ? tree_.n_nodes() : node_of_label_.size(); }
  size_t node_of(size_t label) const { return deep_ ? label : node_of_label_[label]; }

  const Dataset& dataset_;
  const Tree& tree_;
  std::vector<RowTest> tests_;
  std::vector<uint32_t> test_of_node_;
  std::vector<Step> steps_;
  std::vector<uint32_t> node_of_label_;
  bool deep_ = false;  // if so, a row's last label is its node
};

}  // namespace hornbeam
