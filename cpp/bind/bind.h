// What the binding files share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "data/matrix.h"
#include "model/forest.h"

namespace hornbeam {

namespace py = pybind11;

// Contiguous, and converted to T if it isn't already.
// Arrays that are read in place from a message or file can be misaligned. Those are copied.
template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast |
                                 py::detail::npy_api::NPY_ARRAY_ALIGNED_>;

template <class T, int Flags>
std::span<const T> view_of(const py::array_t<T, Flags>& array) {
  return {array.data(), static_cast<size_t>(array.size())};
}

// Hands the vector to NumPy without a copy.
template <class T>
py::array_t<T> to_numpy(std::vector<T> values) {
  auto owner = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule base(owner.get(),
                         [](void* held) { delete static_cast<std::vector<T>*>(held); });
  const std::vector<T>* held = owner.release();
  return py::array_t<T>(static_cast<py::ssize_t>(held->size()), held->data(), base);
}

// Runs `body` with the GIL released and a team of threads behind it.
inline void run_engine(int n_threads, Callback<> body) {
  const py::gil_scoped_release release;
  with_team(n_threads, body);
}

// Python's Matrix: the view, and the arrays that it keeps alive.
struct BoundMatrix : Matrix {
  py::object owner;
};

// A view of a two-dimensional array, which the caller keeps alive.
Matrix matrix_of(const py::array& array, double missing);

// A view of Python's Forest, not yet validated, and the arrays that it keeps alive.
struct BoundForest : ForestView {
  explicit BoundForest(py::handle forest);
  py::list owners;
};

// Moves the arrays into a Python Forest.
py::object to_python(Forest forest);

void bind_matrix(py::module_& module);

// Each fills the submodule of its name.
void bind_data(py::module_& module);
void bind_model(py::module_& module);
void bind_objective(py::module_& module);
void bind_infer(py::module_& module);
void bind_boost(py::module_& module);
void bind_families(py::module_& module);

}  // namespace hornbeam
