#include <optional>

#include "base/error.h"
#include "base/phases.h"
#include "bind/bind.h"
#include "bind/workers.h"
#include "data/dataset.h"

namespace hornbeam {
namespace {

// Passes the engine's calls on to a Python subclass.
class PythonCollective : public Collective {
 public:
  bool distributed() const override { return true; }
  void sum(std::span<int64_t> values) const override { in_place("sum", values); }
  void max(std::span<double> values) const override { in_place("max", values); }
  void sum_before(std::span<int64_t> values) const override { in_place("sum_before", values); }

  std::vector<uint64_t> regroup(std::span<const uint64_t> pairs) const override {
    const py::gil_scoped_acquire acquire;
    const auto own = method("regroup")(copy_of(pairs)).cast<Array<uint64_t>>();
    return {own.data(), own.data() + own.size()};
  }

 private:
  py::object method(const char* name) const {
    return py::cast(static_cast<const Collective*>(this)).attr(name);
  }

  // A copy, since Python may keep the array for as long as it likes.
  template <class T>
  static py::array_t<T> copy_of(std::span<const T> values) {
    return py::array_t<T>(static_cast<py::ssize_t>(values.size()), values.data());
  }

  template <class T>
  void in_place(const char* name, std::span<T> values) const {
    const py::gil_scoped_acquire acquire;
    if (!scratch_ || py::len(scratch_) < values.size()) {
      scratch_ = py::array_t<int64_t>(static_cast<py::ssize_t>(values.size()));
    }
    static_assert(sizeof(T) == sizeof(int64_t));
    T* copy = static_cast<T*>(scratch_.cast<py::array>().mutable_data());
    std::ranges::copy(values, copy);
    method(name)(py::array_t<T>(static_cast<py::ssize_t>(values.size()), copy, scratch_));
    std::copy_n(copy, values.size(), values.data());
  }

  mutable py::object scratch_;  // used again, since fresh pages cost more than an exchange
};

// Each item is a Matrix, or a tuple of one and its weights.
Batches batches_of(const py::handle& iterable) {
  return [iterable](Callback<const Batch&> visit) {
    const py::gil_scoped_acquire acquire;
    for (const py::handle item : iterable) {
      const bool paired = py::isinstance<py::tuple>(item);
      const auto [table, weights] =
          paired
              ? item.cast<std::pair<py::object, std::optional<Array<double>>>>()
              : std::pair(py::reinterpret_borrow<py::object>(item), std::optional<Array<double>>());
      const Batch batch{table.cast<const BoundMatrix&>(),
                        weights ? view_of(*weights) : std::span<const double>()};
      const py::gil_scoped_release release;
      visit(batch);
    }
  };
}

std::shared_ptr<Cuts> make_cuts(const py::object& batches, size_t max_bin,
                                const std::vector<uint32_t>& n_categories, int n_threads,
                                const py::object& workers) {
  const Collective& collective = collective_of(workers);
  std::shared_ptr<Cuts> cuts;
  run_engine(n_threads, [&] {
    const PhaseTimer timer(Phase::sketch);
    cuts =
        std::make_shared<Cuts>(find_cuts(batches_of(batches), max_bin, n_categories, collective));
  });
  return cuts;
}

template <class... Arguments>
std::unique_ptr<Dataset> make_dataset(int n_threads, const Arguments&... arguments) {
  std::unique_ptr<Dataset> dataset;
  run_engine(n_threads, [&] {
    const PhaseTimer timer(Phase::binning);
    dataset = std::make_unique<Dataset>(arguments...);
  });
  return dataset;
}

py::array thresholds_of(const Cuts& cuts, size_t column) {
  require(column < cuts.n_columns(), "There is no column ", column, ".");
  const auto thresholds =
      cuts.categorical(column) ? std::span<const double>() : cuts.thresholds(column);
  return to_numpy(std::vector(thresholds.begin(), thresholds.end()));
}

}  // namespace

void bind_data(py::module_& module) {
  using namespace py::literals;
  bind_matrix(module);
  py::class_<Collective, PythonCollective>(module, "Collective").def(py::init_alias<>());
  py::class_<Cuts, std::shared_ptr<Cuts>>(module, "Cuts")
      .def(py::init(&make_cuts), "batches"_a, "max_bin"_a, "n_categories"_a, "n_threads"_a,
           "collective"_a = py::none())
      .def("thresholds", thresholds_of);
  py::class_<Dataset>(module, "Dataset")
      .def(py::init([](const py::object& batches, const std::shared_ptr<Cuts>& cuts, int n_threads,
                       const py::object& workers) {
             return make_dataset(n_threads, batches_of(batches), cuts, collective_of(workers));
           }),
           "batches"_a, "cuts"_a.none(false), "n_threads"_a, "collective"_a = py::none())
      .def(
          "take",
          [](const Dataset& dataset, const Array<int64_t>& rows, int n_threads) {
            return make_dataset(n_threads, dataset, view_of(rows));
          },
          "rows"_a, "n_threads"_a)
      .def_property_readonly("cuts",
                             [](const Dataset& dataset) {
                               return std::const_pointer_cast<Cuts>(dataset.shared_cuts());
                             })
      .def_property_readonly("n_rows", &Dataset::n_rows)
      .def_property_readonly("n_columns", &Dataset::n_columns);
}

}  // namespace hornbeam
