#include <string>

#include "base/crc32.h"
#include "base/error.h"
#include "bind/base64.h"
#include "bind/bind.h"
#include "bind/json_numbers.h"
#include "bind/ubjson.h"
#include "model/dump.h"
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

py::list dump_trees(py::handle forest, const std::string& format, bool with_stats,
                    const py::dict& columns, const py::tuple& styles) {
  const BoundForest view(forest);
  validate(view);
  DumpOptions options;
  if (format != "text") options.format = format == "json" ? DumpFormat::json : DumpFormat::dot;
  options.with_stats = with_stats;
  for (const auto [index, column] : columns) {
    const auto fields = column.cast<py::tuple>();
    options.columns[index.cast<int32_t>()] = {py::str(fields[0]), py::str(fields[1]),
                                              fields[2].cast<std::vector<std::string>>()};
  }
  size_t next = 0;
  for (std::string* style : {&options.graph_style, &options.split_style, &options.leaf_style,
                             &options.yes_style, &options.no_style}) {
    *style = py::str(styles[next++]);
  }
  py::list dumps;
  for (size_t tree = 0; tree < view.n_trees(); ++tree) {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    dumps.append(dump_tree(view, tree, options));
  }
  return dumps;
}

std::string_view contents_of(const py::buffer_info& buffer) {
  require(buffer.ndim == 1 && buffer.strides[0] == 1, "The bytes must be contiguous.");
  return {static_cast<const char*>(buffer.ptr), static_cast<size_t>(buffer.size)};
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
  module.def("dump_trees", dump_trees);
  module.def("crc32", [](const py::buffer& data, uint32_t previous) {
    return crc32(contents_of(data.request()), previous);
  });
  module.def("encode_base64", encode_base64);
  module.def("decode_base64",
             [](const py::buffer& text) { return decode_base64(contents_of(text.request())); });
  module.def("decode_ubjson", decode_ubjson);
  module.def("lift_json_arrays", lift_json_arrays);
  module.def("json_float_arrays", json_arrays<float>);
  module.def("json_integer_arrays", json_arrays<int64_t>);
}

}  // namespace hornbeam
