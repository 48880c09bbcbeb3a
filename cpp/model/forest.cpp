#include "model/forest.h"

namespace hornbeam {
namespace {

template <class T, class Source>
void append(std::vector<T>& target, const Source& source, size_t begin, size_t end) {
  target.insert(target.end(), source.data() + begin, source.data() + end);
}

template <template <class> class Array>
void append_nodes(Tree& target, const NodeArrays<Array>& source, size_t begin, size_t end) {
  const size_t first = target.n_nodes();
  append(target.left, source.left, begin, end);
  append(target.feature, source.feature, begin, end);
  append(target.threshold, source.threshold, begin, end);
  append(target.flags, source.flags, begin, end);
  append(target.gain, source.gain, begin, end);
  append(target.cover, source.cover, begin, end);
  append(target.value, source.value, begin * source.leaf_size, end * source.leaf_size);
  for (size_t node = begin; node < end; ++node) {
    if ((source.flags[node] & kCategorical) == 0) continue;
    const auto codes = source.codes_going_right(node);
    target.threshold[first + node - begin] = static_cast<double>(target.set_offsets.size() - 1);
    append(target.set_codes, codes, 0, codes.size());
    target.set_offsets.push_back(static_cast<int64_t>(target.set_codes.size()));
  }
}

}  // namespace

Forest::Forest(size_t features, size_t outputs, size_t values_per_leaf) {
  n_features = features;
  n_outputs = outputs;
  leaf_size = values_per_leaf;
  intercept.resize(outputs);
  set_offsets = round_offsets = tree_offsets = {0};
}

void Forest::add_tree(const Tree& tree, size_t output, double weight) {
  append_nodes(*this, tree, 0, tree.n_nodes());
  tree_offsets.push_back(static_cast<int64_t>(n_nodes()));
  tree_output.push_back(static_cast<int32_t>(output));
  tree_weight.push_back(weight);
}

void Forest::end_round() { round_offsets.push_back(static_cast<int64_t>(n_trees())); }

ForestView Forest::view() const {
  return {{leaf_size, left, feature, threshold, flags, gain, cover, value, set_offsets, set_codes},
          n_features,
          n_outputs,
          combine,
          float32_inputs,
          absent_is_missing,
          intercept,
          round_offsets,
          tree_offsets,
          tree_output,
          tree_weight};
}

Tree copy_tree(const ForestView& forest, size_t tree) {
  Tree copy;
  copy.leaf_size = forest.leaf_size;
  copy.set_offsets = {0};
  append_nodes(copy, forest, static_cast<size_t>(forest.tree_offsets[tree]),
               static_cast<size_t>(forest.tree_offsets[tree + 1]));
  return copy;
}

}  // namespace hornbeam
