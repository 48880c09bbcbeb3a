#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/exact_sum.h"
#include "base/selection.h"
#include "bind/bind.h"
#include "boost/families/adaboost.h"
#include "boost/families/gradient_boosting.h"
#include "boost/families/random_forest.h"
#include "boost/families/temperature.h"
#include "simd/elementary.h"

namespace hornbeam {
namespace {

using Doubles = Array<double>;
using Codes = Array<int32_t>;

py::tuple to_tuple(Ensemble ensemble) {
  return py::make_tuple(to_python(std::move(ensemble.forest)), to_numpy(std::move(ensemble.n_rows)),
                        to_numpy(std::move(ensemble.variance)));
}

py::array_t<double> copy_of(const RowTable& table) {
  const auto stride = table.stride() * sizeof(double);
  return py::array_t<double>({table.n_outputs(), table.n_rows()}, {stride, sizeof(double)},
                             table[0].data());
}

void fill(RowTable& table, py::handle source) {
  const auto values = source.cast<Doubles>();
  require(view_of(values).size() == table.n_outputs() * table.n_rows(),
          "The loss gave the wrong number of values.");
  table.assign(view_of(values));
}

// A loss written in Python. See `StageLoss` in families.pyi.
class PythonLoss final : public StageLoss {
 public:
  explicit PythonLoss(py::handle loss) : loss_(loss) {}

  double evaluate(StageRows& rows) override {
    const py::gil_scoped_acquire acquire;
    const py::tuple result = loss_.attr("evaluate")(copy_of(rows.margins));
    fill(rows.residuals, result[0]);
    fill(rows.losses, result[1]);
    return result[2].cast<double>();
  }

  void search_leaves(const StageRows& rows, size_t output, std::span<const uint32_t> leaves,
                     FittedTree& tree) override {
    std::vector<double> weights(rows.n_rows());
    for_each_in_bag(rows.bag, rows.n_rows(), [&](size_t row) { weights[row] = rows.weights[row]; });
    const py::gil_scoped_acquire acquire;
    const py::object result = loss_.attr("search_leaves")(
        output, to_numpy(std::vector<int64_t>(leaves.begin(), leaves.end())),
        to_numpy(std::move(weights)), tree.n_nodes());
    const auto steps = result.cast<Doubles>();
    for (size_t node = 0; node < tree.n_nodes(); ++node) {
      if (tree.is_leaf(node)) tree.value[node] = steps.at(node);
    }
  }

 private:
  py::handle loss_;
};

// An engine object, and the Python objects that it borrows from.
template <class Engine>
struct Bound {
  py::tuple owners;
  std::optional<Engine> engine;

  template <class Build>
  static std::unique_ptr<Bound> make(py::tuple owners, int n_threads, const Build& build) {
    auto bound = std::make_unique<Bound>();
    bound->owners = std::move(owners);
    run_engine(n_threads, [&] { build(bound->engine); });
    return bound;
  }

  Engine* operator->() { return &*engine; }  // NOLINT(bugprone-unchecked-optional-access)

  auto advance(size_t n_rounds, int n_threads) {
    decltype((*this)->advance(0)) result{};
    run_engine(n_threads, [&] { result = (*this)->advance(n_rounds); });
    return result;
  }

  py::tuple trees() { return to_tuple((*this)->ensemble()); }
};

void bind_adaboost(py::module_& module) {
  using BoundReweighter = Bound<Reweighter>;
  py::class_<BoundReweighter>(module, "Reweighter")
      .def(py::init([](size_t n_rows, const Doubles& weights, size_t n_classes, int shape,
                       double learning_rate) {
        const AdaBoostOptions options{n_classes, static_cast<ErrorShape>(shape), learning_rate};
        return BoundReweighter::make(py::make_tuple(weights), 1, [&](auto& engine) {
          engine.emplace(n_rows, view_of(weights), options);
        });
      }))
      .def("judge",
           [](BoundReweighter& self, const Doubles& errors) {
             const auto given = view_of(errors);
             require(given.size() == self->factors().size(), "Each row needs one error.");
             return static_cast<int>(self->judge([&](size_t begin, size_t end, double* out) {
               std::ranges::copy(given.subspan(begin, end - begin), out + begin);
             }));
           })
      .def("row_weights",
           [](BoundReweighter& self) {
             std::vector<double> weights(self->factors().size());
             self->write_weights(weights);
             return to_numpy(std::move(weights));
           })
      .def("learners", [](BoundReweighter& self) {
        return py::make_tuple(to_numpy(self->learner_weights), to_numpy(self->learner_errors));
      });

  using BoundAdaBoost = Bound<AdaBoost>;
  py::class_<BoundAdaBoost>(module, "AdaBoost")
      .def(py::init([](const Dataset& dataset, const TreeRules& rules, BoundReweighter& reweighter,
                       const Codes& classes, const Doubles& targets, uint64_t seed, int n_threads) {
             return BoundAdaBoost::make(py::make_tuple(classes), n_threads, [&](auto& engine) {
               engine.emplace(dataset, rules, view_of(classes), view_of(targets),
                              *reweighter.operator->(), seed);
             });
           }),
           py::keep_alive<1, 2>(), py::keep_alive<1, 4>())
      .def("advance",
           [](BoundAdaBoost& self, size_t n_rounds, int n_threads) {
             return static_cast<int>(self.advance(n_rounds, n_threads));
           })
      .def("trees", &BoundAdaBoost::trees);

  module.def("fit_vote_scale", [](const Doubles& votes, const Codes& classes,
                                  const Doubles& weights, double smoothing, int n_threads) {
    double scale = 0;
    run_engine(n_threads, [&] {
      scale = fit_vote_scale(view_of(votes), view_of(classes), view_of(weights), smoothing);
    });
    return scale;
  });
}

void bind_gradient_boosting(py::module_& module) {
  py::class_<StageOptions>(module, "StageOptions")
      .def(py::init<double, uint64_t, size_t, size_t, size_t, size_t, double>(),
           py::arg("learning_rate"), py::arg("seed"), py::arg("first_stage"), py::arg("n_training"),
           py::arg("n_drawn"), py::arg("patience"), py::arg("tolerance"));

  using Boosting = Bound<GradientBoosting>;
  py::class_<Boosting>(module, "GradientBoosting")
      .def(py::init([](const Dataset& dataset, const TreeRules& rules, const py::object& loss,
                       double level, const Doubles& labels, const Doubles& weights,
                       const Doubles& margins, const StageOptions& options, int n_threads) {
             auto stage_loss = py::isinstance<py::int_>(loss)
                                   ? make_stage_loss(static_cast<LossKind>(loss.cast<int>()), level)
                                   : std::make_unique<PythonLoss>(loss);
             return Boosting::make(py::make_tuple(loss, weights), n_threads, [&](auto& engine) {
               engine.emplace(dataset, rules, std::move(stage_loss), view_of(labels),
                              view_of(weights), view_of(margins), options);
             });
           }),
           py::keep_alive<1, 2>())
      .def("advance", &Boosting::advance)
      .def("trees", &Boosting::trees)
      .def("margins", [](Boosting& self) { return copy_of(self->margins()); })
      .def("scores", [](Boosting& self) {
        const StageScores& scores = self->scores();
        return py::make_tuple(to_numpy(scores.in_bag), to_numpy(scores.out_of_bag),
                              scores.out_of_bag_at_start);
      });
}

void bind_random_forest(py::module_& module) {
  module.def("bootstrap_counts",
             [](size_t n_rows, const Doubles& weights, size_t n_draws, uint64_t seed, size_t tree) {
               std::vector<double> counts(n_rows);
               const ForestSampling sampling{view_of(weights), n_draws, seed};
               run_engine(1, [&] { sampling.draw(tree, counts); });
               return to_numpy(std::move(counts));
             });
  module.def("grow_random_forest", [](const Dataset& dataset, const TreeRules& rules,
                                      const Codes& classes, size_t n_classes,
                                      const Doubles& targets, const Codes& balanced_classes,
                                      const Doubles& weights, size_t n_draws, uint64_t seed,
                                      size_t first_tree, size_t n_trees, int n_threads) {
    const ForestTask task{{view_of(weights), n_draws, seed},
                          view_of(classes),
                          n_classes,
                          view_of(targets),
                          view_of(balanced_classes)};
    Ensemble ensemble(0, 1, 1);
    run_engine(n_threads,
               [&] { ensemble = grow_random_forest(dataset, rules, task, first_tree, n_trees); });
    return to_tuple(std::move(ensemble));
  });
}

}  // namespace

void bind_families(py::module_& module) {
  py::class_<TreeRules>(module, "TreeRules").def(py::init<GrowOptions, double>());
  module.def("exact_sum", [](const Doubles& values, const Doubles& weights) {
    return exact_sum(view_of(values), view_of(weights));
  });
  module.def("weighted_quantile", [](const Doubles& values, const Doubles& weights, double level) {
    return weighted_quantile(view_of(values), view_of(weights), level);
  });
  module.def("value_at_position", [](const Doubles& values, const Doubles& weights, double at) {
    return value_at_position(view_of(values), view_of(weights), at);
  });
  module.def("log", portable_log);
  bind_adaboost(module);
  bind_gradient_boosting(module);
  bind_random_forest(module);
}

}  // namespace hornbeam
