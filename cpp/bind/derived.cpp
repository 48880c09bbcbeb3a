#include "bind/derived.h"

#include "base/error.h"
#include "data/derived.h"

namespace hornbeam {
namespace {

// Below this many derived values, starting threads takes longer than the work.
constexpr size_t kLeastShared = 1 << 15;

void add_step(Deriver& deriver, DerivedKind kind, const Array<uint32_t>& sources, double constant,
              const Array<uint64_t>& levels, const Array<float>& table) {
  require(table.ndim() == 2, "A derived column's table must have two dimensions.");
  Derivation step;
  step.kind = kind;
  step.sources.assign(view_of(sources).begin(), view_of(sources).end());
  step.constant = constant;
  step.width = static_cast<size_t>(table.shape(1));
  for (const uint64_t level : view_of(levels)) step.index.add(level | 1);
  step.table.assign(view_of(table).begin(), view_of(table).end());
  deriver.add(std::move(step));
}

py::array_t<float> derive(const Deriver& deriver, const Matrix& matrix, int n_threads) {
  py::array_t<float> columns({deriver.width(), matrix.n_rows});
  float* out = columns.mutable_data();
  const bool small = deriver.width() * matrix.n_rows < kLeastShared;
  run_engine(small ? 1 : n_threads, [&] { deriver.derive(matrix, out); });
  return columns;
}

BoundMatrix extend(const Deriver& deriver, const BoundMatrix& given, int n_threads) {
  std::vector<double> copy;
  const Matrix matrix = is_plain(given) ? Matrix(given) : plain_copy(given, copy);
  const py::object owner = copy.empty() ? given.owner : to_numpy(std::move(copy));
  const py::array_t<float> columns = derive(deriver, matrix, n_threads);
  return {with_columns(matrix, columns.data(), deriver.width()), py::make_tuple(owner, columns)};
}

py::tuple levels_of(const BoundMatrix& matrix, const Array<uint32_t>& columns) {
  std::vector<int32_t> numbers(matrix.n_rows);
  LevelIndex index;
  run_engine(1, [&] { index = number_levels(matrix, view_of(columns), numbers.data()); });
  return py::make_tuple(to_numpy(std::move(numbers)), to_numpy(index.levels()));
}

}  // namespace

void bind_derived(py::module_& module) {
  py::enum_<DerivedKind>(module, "Kind")
      .value("lookup", DerivedKind::lookup)
      .value("sum", DerivedKind::sum)
      .value("ratio", DerivedKind::ratio)
      .value("time_of_day", DerivedKind::time_of_day)
      .value("weekday", DerivedKind::weekday)
      .value("day_of_month", DerivedKind::day_of_month)
      .value("day_of_year", DerivedKind::day_of_year);
  py::class_<Deriver>(module, "Deriver")
      .def(py::init<size_t>())
      .def("add", add_step)
      .def("derive", [](const Deriver& deriver, const BoundMatrix& matrix,
                        int n_threads) { return derive(deriver, matrix, n_threads); })
      .def("extend", extend);
  module.def("number_levels", levels_of);
}

}  // namespace hornbeam
