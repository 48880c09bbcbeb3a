#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"
#include "bind/bind.h"
#include "infer/node_means.h"
#include "infer/predictor.h"
#include "infer/shap.h"
#include "model/validation.h"

namespace hornbeam {
namespace {

// Costs, as Predictor counts them, from which it pays to free the GIL and to wake more threads.
constexpr size_t kCostToFreeGil = 20'000;
constexpr size_t kCostPerThread = 100'000;

enum class Method : uint8_t { exact, approximate, interactions };

using Rounds = std::pair<size_t, size_t>;
using Start = std::optional<py::array_t<double>>;

void run(size_t cost, int n_threads, Callback<> body) {
  if (cost < kCostToFreeGil) return body();
  const size_t useful = std::max<size_t>(1, cost / kCostPerThread);
  run_engine(static_cast<int>(std::min<size_t>(resolve_threads(n_threads), useful)), body);
}

template <class T, class... Sizes>
py::array_t<T> new_array(Sizes... sizes) {
  return py::array_t<T>(py::array::ShapeContainer{static_cast<py::ssize_t>(sizes)...});
}

ForestView validated(const ForestView& forest) {
  validate(forest);
  return forest;
}

class BoundPredictor {
 public:
  explicit BoundPredictor(py::handle forest) : forest_(forest), predictor_(validated(forest_)) {}

  py::array predict(const BoundMatrix& matrix, Rounds rounds, const Start& start,
                    const Finish& finish, int n_threads) const {
    return predict_trees(matrix, trees_of(matrix, rounds), start_of(matrix, start), finish,
                         n_threads);
  }

  // The short way for an array that the engine can read as it is. None for any other.
  py::object predict_array(const py::array& array, double missing, size_t first_round,
                           size_t end_round, const Finish& finish, int n_threads) const {
    if (!is_readable(array) || array.ndim() != 2 || array.shape(0) == 0 ||
        std::cmp_not_equal(array.shape(1), forest_.n_features)) {
      return py::none();
    }
    const Matrix matrix = matrix_of(array, missing);
    return predict_trees(matrix, trees_of(matrix, {first_round, end_round}),
                         predictor_.intercepts(), finish, n_threads);
  }

  py::array_t<double> stages(const BoundMatrix& matrix, Rounds rounds, const Start& start,
                             int n_threads) const {
    const TreeRange trees = trees_of(matrix, rounds);
    const Grid<const double> first = start_of(matrix, start);
    const size_t n_stages = rounds.second - rounds.first;
    auto out = new_array<double>(n_stages, matrix.n_rows, forest_.n_outputs);
    double* data = out.mutable_data();
    run(predictor_.cost(matrix, trees), n_threads, [&] {
      const auto offsets = forest_.round_offsets.subspan(rounds.first, n_stages + 1);
      predictor_.predict_stages(matrix, offsets, first, data);
    });
    return out;
  }

  template <class Number>
  py::array_t<Number> leaves(const BoundMatrix& matrix, Rounds rounds, int n_threads) const {
    const TreeRange trees = trees_of(matrix, rounds);
    auto out = new_array<Number>(matrix.n_rows, trees.size());
    Number* data = out.mutable_data();
    run(predictor_.cost(matrix, trees), n_threads,
        [&] { predictor_.predict_leaves(matrix, trees, data); });
    return out;
  }

  py::array_t<double> explain(const BoundMatrix& matrix, Rounds rounds, const Start& start,
                              Method method, int n_threads) const {
    require(forest_.combine == Combine::sum,
            "SHAP values need a sum of trees, but this model predicts their weighted median.");
    const TreeRange trees = trees_of(matrix, rounds);
    const Grid<const double> first = start_of(matrix, start);
    const bool pairs = method == Method::interactions;
    const size_t width = forest_.n_features + 1;
    const size_t n_outputs = forest_.n_outputs;
    const py::object shape =
        pairs ? py::object(py::make_tuple(matrix.n_rows, n_outputs, width, width))
              : py::make_tuple(matrix.n_rows, n_outputs, width);
    auto out = py::module_::import("numpy").attr("zeros")(shape).cast<py::array_t<double>>();
    double* data = out.mutable_data();
    const size_t n_nodes = forest_.tree_offsets[trees.end] - forest_.tree_offsets[trees.first];
    run(matrix.n_rows * (width + (n_nodes * forest_.leaf_size)), n_threads, [&] {
      const PackedForest& packed = predictor_.packed();
      const NodeMeans& means = means_.get(packed.forest);
      if (method == Method::approximate) {
        means.credit_paths(predictor_, matrix, trees, data);
      } else {
        (pairs ? interactions_ : shap_).get(packed, pairs).explain(matrix, trees, data);
      }
      const size_t step = pairs ? width * width : width;
      means.write_bias(matrix.n_rows, trees, first, {data + step - 1, n_outputs * step, step});
    });
    return out;
  }

 private:
  static bool is_readable(const py::array& array) {
    const py::dtype dtype = array.dtype();
    const char kind = dtype.kind();
    const bool is_float = dtype.char_() == 'f' || dtype.char_() == 'd';
    return (is_float || kind == 'i' || kind == 'u' || kind == 'b') &&
           (dtype.byteorder() == '=' || dtype.byteorder() == '|') &&
           (array.flags() & py::detail::npy_api::NPY_ARRAY_ALIGNED_) != 0;
  }

  TreeRange trees_of(const Matrix& matrix, Rounds rounds) const {
    const size_t n_rounds = forest_.round_offsets.size() - 1;
    require(matrix.n_columns == forest_.n_features, "X has ", matrix.n_columns,
            " features, but the model is expecting ", forest_.n_features, " features as input.");
    require(rounds.first <= rounds.second && rounds.second <= n_rounds, "Rounds ", rounds.first,
            " to ", rounds.second, " are not among the model's ", n_rounds, ".");
    return {static_cast<size_t>(forest_.round_offsets[rounds.first]),
            static_cast<size_t>(forest_.round_offsets[rounds.second])};
  }

  Grid<const double> start_of(const Matrix& matrix, const Start& start) const {
    if (!start) return predictor_.intercepts();
    require(start->ndim() == 2 && std::cmp_equal(start->shape(0), matrix.n_rows) &&
                std::cmp_equal(start->shape(1), forest_.n_outputs) &&
                (start->flags() & (py::array::c_style | py::array::f_style)) != 0,
            "Base margins must be contiguous, with a row for each row and a column for each "
            "output.");
    return {start->data(), static_cast<size_t>(start->strides(0)) / sizeof(double),
            static_cast<size_t>(start->strides(1)) / sizeof(double)};
  }

  py::array predict_trees(const Matrix& matrix, TreeRange trees, Grid<const double> start,
                          const Finish& finish, int n_threads) const {
    const size_t width = finish.width(forest_.n_outputs);
    const auto make = [&]<class T>(T) -> py::array {
      if (width == 1 && finish.form != Finish::Form::table) return new_array<T>(matrix.n_rows);
      return new_array<T>(matrix.n_rows, width);
    };
    py::array out = finish.form == Finish::Form::indices ? make(int64_t{}) : make(double{});
    void* data = out.mutable_data();
    run(predictor_.cost(matrix, trees), n_threads,
        [&] { predictor_.predict(matrix, trees, start, finish, data); });
    return out;
  }

  BoundForest forest_;
  Predictor predictor_;
  Lazy<NodeMeans> means_;
  Lazy<Shap> shap_;
  Lazy<Shap> interactions_;
};

}  // namespace

void bind_infer(py::module_& module) {
  py::enum_<Finish::Form>(module, "Form")
      .value("values", Finish::Form::values)
      .value("table", Finish::Form::table)
      .value("complemented", Finish::Form::complemented)
      .value("indices", Finish::Form::indices);
  py::enum_<Method>(module, "Method")
      .value("exact", Method::exact)
      .value("approximate", Method::approximate)
      .value("interactions", Method::interactions);
  py::class_<Finish>(module, "Finish").def(py::init<Link, double, Finish::Form>());
  py::class_<BoundPredictor>(module, "Predictor")
      .def(py::init<py::handle>())
      .def("predict", &BoundPredictor::predict)
      .def("predict_array", &BoundPredictor::predict_array)
      .def("stages", &BoundPredictor::stages)
      .def("leaves", &BoundPredictor::leaves<int32_t>)
      .def("float_leaves", &BoundPredictor::leaves<float>)
      .def("explain", &BoundPredictor::explain);
}

}  // namespace hornbeam
