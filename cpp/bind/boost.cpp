#include <atomic>

#include "base/error.h"
#include "base/loop_timer.h"
#include "base/phases.h"
#include "bind/bind.h"
#include "bind/workers.h"
#include "boost/booster.h"
#include "model/validation.h"

namespace hornbeam {
namespace {

using Margins = py::array_t<double, py::array::c_style>;

ScoredRows scored(const py::object& dataset, Margins& margins) {
  return {&dataset.cast<const Dataset&>(),
          {margins.mutable_data(), static_cast<size_t>(margins.size())}};
}

Forest owned_forest(const py::object& object) {
  const BoundForest view(object);
  validate(view);
  Forest forest(view.n_features, view.n_outputs, view.leaf_size);
  forest.intercept.assign(view.intercept.begin(), view.intercept.end());
  for (size_t tree = 0; tree < view.n_trees(); ++tree) {
    forest.add_tree(copy_tree(view, tree), view.tree_output[tree], view.tree_weight[tree]);
  }
  forest.round_offsets.assign(view.round_offsets.begin(), view.round_offsets.end());
  return forest;
}

// Python's Booster, and the objects that it borrows from.
class BoundBooster {
 public:
  BoundBooster(const py::object& dataset, Margins margins, const py::object& forest,
               const BoostOptions& options, const py::object& objective,
               const py::object& collective, const py::object& row_runs)
      : owners_(py::make_tuple(dataset, margins, objective, collective, row_runs)),
        booster_(scored(dataset, margins), owned_forest(forest), options,
                 objective.is_none() ? nullptr : objective.cast<Objective*>(),
                 collective_of(collective), row_numbers_of(row_runs)) {}

  // The GIL is released while a booster works, so another thread could reach it.
  class Use {
   public:
    explicit Use(BoundBooster& bound) : bound_(bound) {
      require(!bound.busy_.exchange(true), "This model is being trained by another thread.");
    }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { bound_.busy_ = false; }
    Booster* operator->() const { return &bound_.booster_; }

   private:
    BoundBooster& bound_;
  };

  void watch(const py::object& dataset, Margins margins) {
    owners_.append(py::make_tuple(dataset, margins));
    Use(*this)->watch(scored(dataset, margins));
  }

  void set_options(const BoostOptions& options) { Use(*this)->set_options(options); }

  void advance(size_t n_rounds) {
    const Use booster(*this);
    for (size_t round = 0; round < n_rounds; ++round) {
      check_interrupt();
      booster->advance();
    }
  }

  void advance_with(const Array<double>& gradients, const Array<double>& hessians, int n_threads) {
    run_engine(n_threads, [&] { Use(*this)->advance_with(view_of(gradients), view_of(hessians)); });
  }

  py::object margins_for_round(int n_threads) {
    const Use booster(*this);
    std::span<const double> margins;
    run_engine(n_threads, [&] { margins = booster->margins_for_round(); });
    auto own = owners_[1].cast<Margins>();
    if (margins.data() == own.data()) return own;
    return to_numpy(std::vector(margins.begin(), margins.end())).attr("reshape")(own.attr("shape"));
  }

  py::object forest() { return to_python(Use(*this)->forest()); }

 private:
  py::list owners_;
  Booster booster_;
  std::atomic<bool> busy_ = false;
};

void advance_together(const std::vector<BoundBooster*>& boosters, size_t n_rounds, int n_threads) {
  run_engine(n_threads, [&] {
    // Those that are left over share all the threads.
    const size_t n_apart = boosters.size() / team_size() * team_size();
    parallel_for(n_apart, [&](size_t index, size_t) { boosters[index]->advance(n_rounds); });
    for (BoundBooster* booster : std::span(boosters).subspan(n_apart)) booster->advance(n_rounds);
  });
}

py::dict phase_seconds() {
  py::dict seconds;
  for (size_t phase = 0; phase < kPhaseNames.size(); ++phase) {
    seconds[kPhaseNames[phase]] = PhaseTimer::take_seconds(phase);
  }
  return seconds;
}

void bind_options(py::module_& module) {
  py::enum_<Criterion>(module, "Criterion")
      .value("newton", Criterion::newton)
      .value("gini", Criterion::gini)
      .value("entropy", Criterion::entropy);
  py::enum_<ThresholdRule>(module, "ThresholdRule")
      .value("nearest_cut", ThresholdRule::nearest_cut)
      .value("midpoint", ThresholdRule::midpoint)
      .value("midpoint_to_left", ThresholdRule::midpoint_to_left);
  py::class_<GrowOptions>(module, "GrowOptions")
      .def(py::init<>())
      .def_readwrite("criterion", &GrowOptions::criterion)
      .def_readwrite("threshold_rule", &GrowOptions::threshold_rule)
      .def_readwrite("max_depth", &GrowOptions::max_depth)
      .def_readwrite("max_leaves", &GrowOptions::max_leaves)
      .def_readwrite("best_first", &GrowOptions::best_first)
      .def_readwrite("reg_lambda", &GrowOptions::reg_lambda)
      .def_readwrite("reg_alpha", &GrowOptions::reg_alpha)
      .def_readwrite("max_delta_step", &GrowOptions::max_delta_step)
      .def_readwrite("min_split_gain", &GrowOptions::min_split_gain)
      .def_readwrite("prune_after_growth", &GrowOptions::prune_after_growth)
      .def_readwrite("min_child_weight", &GrowOptions::min_child_weight)
      .def_readwrite("min_leaf_rows", &GrowOptions::min_leaf_rows)
      .def_readwrite("min_split_rows", &GrowOptions::min_split_rows)
      .def_readwrite("split_until_pure", &GrowOptions::split_until_pure)
      .def_readwrite("colsample_bytree", &GrowOptions::colsample_bytree)
      .def_readwrite("colsample_bylevel", &GrowOptions::colsample_bylevel)
      .def_readwrite("colsample_bynode", &GrowOptions::colsample_bynode)
      .def_readwrite("columns_per_node", &GrowOptions::columns_per_node)
      .def_readwrite("feature_weights", &GrowOptions::feature_weights)
      .def_readwrite("monotone_constraints", &GrowOptions::monotone_constraints)
      .def_readwrite("interaction_constraints", &GrowOptions::interaction_constraints)
      .def_readwrite("max_cat_to_onehot", &GrowOptions::max_cat_to_onehot)
      .def_readwrite("max_cat_threshold", &GrowOptions::max_cat_threshold)
      .def_readwrite("cat_smoothing", &GrowOptions::cat_smoothing);
  py::class_<BoostOptions, GrowOptions>(module, "BoostOptions")
      .def(py::init<>())
      .def_readwrite("learning_rate", &BoostOptions::learning_rate)
      .def_readwrite("seed", &BoostOptions::seed)
      .def_readwrite("subsample", &BoostOptions::subsample)
      .def_readwrite("gradient_based_sampling", &BoostOptions::gradient_based_sampling)
      .def_readwrite("num_parallel_tree", &BoostOptions::num_parallel_tree)
      .def_readwrite("vector_leaves", &BoostOptions::vector_leaves)
      .def_readwrite("resketch_bins", &BoostOptions::resketch_bins)
      .def_readwrite("rate_drop", &BoostOptions::rate_drop)
      .def_readwrite("skip_drop", &BoostOptions::skip_drop)
      .def_readwrite("one_drop", &BoostOptions::one_drop)
      .def_readwrite("weighted_drop", &BoostOptions::weighted_drop)
      .def_readwrite("normalize_forest", &BoostOptions::normalize_forest);
}

}  // namespace

void bind_boost(py::module_& module) {
  using namespace py::literals;
  bind_options(module);
  py::class_<BoundBooster>(module, "Booster")
      .def(py::init<py::object, Margins, py::object, BoostOptions, py::object, py::object,
                    py::object>(),
           "dataset"_a, "margins"_a.noconvert(), "forest"_a, "options"_a, "objective"_a,
           "collective"_a = py::none(), "row_runs"_a = py::none())
      .def("watch", &BoundBooster::watch, "dataset"_a, "margins"_a.noconvert())
      .def("set_options", &BoundBooster::set_options, "options"_a)
      .def(
          "advance",
          [](BoundBooster& booster, size_t n_rounds, int n_threads) {
            run_engine(n_threads, [&] { booster.advance(n_rounds); });
          },
          "n_rounds"_a, "n_threads"_a)
      .def("advance_with", &BoundBooster::advance_with, "gradients"_a, "hessians"_a, "n_threads"_a)
      .def("margins_for_round", &BoundBooster::margins_for_round, "n_threads"_a)
      .def("forest", &BoundBooster::forest);
  module.def("advance_together", advance_together, "boosters"_a, "n_rounds"_a, "n_threads"_a);
  module.def("phase_seconds", phase_seconds);
  module.def("shared_loops", LoopTimer::take);
}

}  // namespace hornbeam
