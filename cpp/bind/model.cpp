#include <string>

#include "bind/bind.h"
#include "model/validation.h"

namespace hornbeam {
namespace {

// Calls visit(name, array) for each of a forest's arrays.
template <class AnyForest, class Visit>
void for_each_array(AnyForest& forest, const Visit& visit) {
  visit("intercept", forest.intercept);
  visit("round_offsets", forest.round_offsets);
  visit("tree_offsets", forest.tree_offsets);
  visit("tree_output", forest.tree_output);
  visit("tree_weight", forest.tree_weight);
  visit("left", forest.left);
  visit("feature", forest.feature);
  visit("threshold", forest.threshold);
  visit("flags", forest.flags);
  visit("gain", forest.gain);
  visit("cover", forest.cover);
  visit("value", forest.value);
  visit("set_offsets", forest.set_offsets);
  visit("set_codes", forest.set_codes);
}

}  // namespace

BoundForest::BoundForest(py::handle forest) {
  for_each_array(*this, [&]<class T>(const char* name, Borrowed<T>& view) {
    const auto array = forest.attr(name).cast<Array<T>>();
    owners.append(array);
    view = view_of(array);
  });
  n_features = forest.attr("n_features").cast<size_t>();
  n_outputs = intercept.size();
  leaf_size = forest.attr("leaf_size").cast<size_t>();
  const bool sums = forest.attr("combine").cast<std::string>() == "sum";
  combine = sums ? Combine::sum : Combine::weighted_median;
  float32_inputs = forest.attr("float32_inputs").cast<bool>();
  absent_is_missing = forest.attr("absent_is_missing").cast<bool>();
}

py::object to_python(Forest forest) {
  py::dict fields;
  for_each_array(forest,
                 [&](const char* name, auto& array) { fields[name] = to_numpy(std::move(array)); });
  fields["value"] = fields["value"].attr("reshape")(-1, forest.leaf_size);
  fields["n_features"] = forest.n_features;
  fields["combine"] = forest.combine == Combine::sum ? "sum" : "weighted_median";
  return py::module_::import("hornbeam._forest").attr("Forest")(**fields);
}

void bind_model(py::module_& module) {
  module.def("validate", [](py::handle forest) { validate(BoundForest(forest)); });
}

}  // namespace hornbeam
