#include "objective/objective.h"

#include <mutex>
#include <optional>
#include <string>

#include "base/buffer.h"
#include "base/error.h"
#include "base/exact_sum.h"
#include "base/selection.h"
#include "bind/bind.h"
#include "bind/workers.h"
#include "objective/label_statistics.h"
#include "objective/registry.h"
#include "simd/elementary.h"

namespace hornbeam {
namespace {

template <class T>
using Optional = std::optional<Array<T>>;

template <class T>
std::span<const T> view_or_empty(const Optional<T>& array) {
  return array ? view_of(*array) : std::span<const T>();
}

// Python's Targets: the views, and the objects that it keeps alive.
struct BoundTargets : Targets {
  BoundTargets(const Array<double>& label_array, const Optional<double>& weight_array,
               const Optional<int64_t>& offsets, const Optional<int64_t>& order,
               const py::object& workers, const py::object& row_runs)
      : owner(py::make_tuple(label_array, weight_array, offsets, order, workers, row_runs)) {
    n_labels = label_array.shape(0);
    n_rows = label_array.shape(1);
    require(!weight_array || view_of(*weight_array).size() == n_rows, "A row has no weight.");
    labels = view_of(label_array);
    collective = &collective_of(workers);
    if (weight_array) weights = Weights(view_of(*weight_array), *collective);
    query_offsets = view_or_empty(offsets);
    query_rows = view_or_empty(order);
    row_numbers = row_numbers_of(row_runs);
  }

  py::object owner;
};

// A Metric, and the number of margins that it reads.
struct Evaluator {
  std::unique_ptr<Metric> metric;
  size_t n_margins;
  std::unique_ptr<std::mutex> in_use = std::make_unique<std::mutex>();  // it has scratch buffers
};

template <class Function>
auto in_engine(int n_threads, const Function& function) {
  decltype(function()) result{};
  run_engine(n_threads, [&] { result = function(); });
  return result;
}

py::tuple derivatives(Objective& objective, const Array<double>& margins, size_t round,
                      int n_threads) {
  const auto size = static_cast<size_t>(margins.size());
  Buffer<Pair> pairs(size);
  const PairTraits traits = in_engine(n_threads, [&] {
    return objective.derivatives(view_of(margins), round, {pairs.data(), size});
  });
  std::vector<double> gradients(size);
  std::vector<double> hessians(size);
  for (size_t i = 0; i < size; ++i) {
    const double weight = objective.weights()[i % (size / objective.n_outputs())];
    gradients[i] = pairs[i].gradient * traits.gradient_unit * weight;
    hessians[i] = pairs[i].hessian * traits.hessian_unit * weight;
  }
  const std::vector<py::ssize_t> shape(margins.shape(), margins.shape() + margins.ndim());
  return py::make_tuple(to_numpy(std::move(gradients)).reshape(shape),
                        to_numpy(std::move(hessians)).reshape(shape));
}

py::array linked(Link link, const Array<double>& margins) {
  const size_t n_rows = margins.shape(0);
  const size_t n_outputs = margins.shape(1);
  std::vector<double> values(margins.data(), margins.data() + margins.size());
  apply_link(link, values.data(), n_rows, n_outputs);
  values.resize(n_rows * linked_width(link, n_outputs));
  return to_numpy(std::move(values)).reshape({n_rows, linked_width(link, n_outputs)});
}

void bind_loss_options(py::module_& module) {
  py::enum_<Link>(module, "Link")
      .value("identity", Link::identity)
      .value("logistic", Link::logistic)
      .value("exp", Link::exp)
      .value("step", Link::step)
      .value("softmax", Link::softmax)
      .value("argmax", Link::argmax)
      .value("sorted", Link::sorted)
      .value("chained", Link::chained);
  py::class_<LossOptions>(module, "LossOptions")
      .def(py::init<>())
      .def_readwrite("link", &LossOptions::link)
      .def_readwrite("n_outputs", &LossOptions::n_outputs)
      .def_readwrite("scale_pos_weight", &LossOptions::scale_pos_weight)
      .def_readwrite("huber_slope", &LossOptions::huber_slope)
      .def_readwrite("max_delta_step", &LossOptions::max_delta_step)
      .def_readwrite("variance_power", &LossOptions::variance_power)
      .def_readwrite("aft_scale", &LossOptions::aft_scale)
      .def_readwrite("levels", &LossOptions::levels)
      .def_readwrite("sample_pairs", &LossOptions::sample_pairs)
      .def_readwrite("pairs_per_row", &LossOptions::pairs_per_row)
      .def_readwrite("normalize_queries", &LossOptions::normalize_queries)
      .def_readwrite("normalize_scores", &LossOptions::normalize_scores)
      .def_readwrite("exponential_gain", &LossOptions::exponential_gain)
      .def_readwrite("unbiased", &LossOptions::unbiased)
      .def_readwrite("bias_norm", &LossOptions::bias_norm)
      .def_readwrite("seed", &LossOptions::seed)
      .def_readwrite("threshold", &LossOptions::threshold)
      .def_readwrite("top", &LossOptions::top)
      .def_readwrite("empty_query_score", &LossOptions::empty_query_score);
}

void bind_numerics(py::module_& module) {
  py::enum_<Elementary>(module, "Elementary")
      .value("exp", Elementary::exp)
      .value("expm1", Elementary::expm1)
      .value("log", Elementary::log)
      .value("log1p", Elementary::log1p);
  module.def("elementary", [](Elementary function, const Array<double>& values) {
    std::vector<double> results(values.size());
    apply(function, values.data(), results.size(), results.data());
    return to_numpy(std::move(results));
  });
  module.def("exact_sum", [](const Array<double>& values, const Optional<double>& weights,
                             int n_threads) {
    return in_engine(n_threads, [&] { return exact_sum(view_of(values), view_or_empty(weights)); });
  });
  module.def("weighted_quantile", [](const Array<double>& values, const Optional<double>& weights,
                                     double level, int n_threads) {
    return in_engine(n_threads, [&] {
      return weighted_quantile(view_of(values), view_or_empty(weights), level);
    });
  });
}

}  // namespace

void bind_objective(py::module_& module) {
  bind_loss_options(module);
  bind_numerics(module);
  module.def("apply_link", linked);
  module.def("invert_link", [](Link link, const Array<double>& predictions) {
    std::vector<double> values(predictions.data(), predictions.data() + predictions.size());
    invert_link(link, values.data(), values.size());
    return to_numpy(std::move(values));
  });

  py::class_<BoundTargets>(module, "Targets")
      .def(py::init<const Array<double>&, const Optional<double>&, const Optional<int64_t>&,
                    const Optional<int64_t>&, const py::object&, const py::object&>())
      .def("ranges",
           [](const BoundTargets& targets) {
             return in_engine(1, [&] { return label_ranges(targets); });
           })
      .def("spread", [](const BoundTargets& targets, int n_threads) {
        return in_engine(n_threads, [&] { return label_spread(targets); });
      });

  py::class_<Objective>(module, "Objective")
      .def(py::init([](const std::string& name, const BoundTargets& targets,
                       const LossOptions& options, int n_threads) {
             return in_engine(n_threads, [&] { return make_objective(name, targets, options); });
           }),
           py::keep_alive<1, 3>())
      .def_property_readonly("n_outputs", &Objective::n_outputs)
      .def("intercept",
           [](const Objective& objective, int n_threads) {
             return to_numpy(in_engine(n_threads, [&] { return objective.intercept(); }));
           })
      .def("derivatives", derivatives);

  py::class_<Evaluator>(module, "Evaluator")
      .def(py::init([](const std::string& name, const BoundTargets& targets,
                       const LossOptions& options, int n_threads) {
             return Evaluator{
                 in_engine(n_threads, [&] { return make_metric(name, targets, options); }),
                 targets.n_rows * options.n_outputs};
           }),
           py::keep_alive<1, 3>())
      .def("__call__", [](Evaluator& evaluator, const Array<double>& margins, int n_threads) {
        require(view_of(margins).size() == evaluator.n_margins, "The metric needs ",
                evaluator.n_margins, " margins, but it was given ", margins.size(), ".");
        return in_engine(n_threads, [&] {
          const std::scoped_lock lock(*evaluator.in_use);
          return evaluator.metric->evaluate(view_of(margins));
        });
      });
}

}  // namespace hornbeam
