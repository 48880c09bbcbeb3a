#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>

#include "base/error.h"
#include "bind/bind.h"

namespace hornbeam {
namespace {

ValueType type_of(const py::array& array) {
  const py::dtype dtype = array.dtype();
  const auto size = static_cast<size_t>(dtype.itemsize());
  const bool native = dtype.byteorder() == '=' || dtype.byteorder() == '|';
  const bool aligned = (array.flags() & py::detail::npy_api::NPY_ARRAY_ALIGNED_) != 0;
  if (native && aligned && size <= 8) {
    const auto sized = [&](ValueType one_byte) {
      return static_cast<ValueType>(static_cast<int>(one_byte) + __builtin_ctzll(size));
    };
    if (dtype.kind() == 'f' && size >= 4) return size == 4 ? ValueType::f32 : ValueType::f64;
    if (dtype.kind() == 'i') return sized(ValueType::i8);
    if (dtype.kind() == 'u' || dtype.kind() == 'b') return sized(ValueType::u8);
  }
  fail("The engine reads aligned, native floats, integers and booleans, but got ",
       py::str(dtype).cast<std::string>(), ".");
}

Strided strided_of(const py::array& array) {
  return {static_cast<const std::byte*>(array.data()), array.strides(0), type_of(array)};
}

BoundMatrix from_columns(const std::vector<py::array>& columns, double missing) {
  require(!columns.empty(), "A table needs at least one column.");
  Matrix matrix;
  matrix.layout = Matrix::Layout::columns;
  matrix.n_rows = static_cast<size_t>(columns[0].size());
  matrix.n_columns = columns.size();
  matrix.missing = missing;
  for (const py::array& column : columns) {
    require(column.ndim() == 1 && column.size() == columns[0].size(),
            "Columns must be one-dimensional and of equal length.");
    matrix.columns.push_back(strided_of(column));
  }
  return {std::move(matrix), py::cast(columns)};
}

void check_sparse_structure(const Matrix& matrix) {
  const auto offsets = matrix.row_offsets;
  require(offsets.front() == 0 && std::ranges::is_sorted(offsets) &&
              static_cast<size_t>(offsets.back()) <= matrix.entry_columns.size(),
          "The sparse matrix is damaged: its indptr does not match its indices.");
  for (size_t row = 0; row < matrix.n_rows; ++row) {
    int64_t previous = -1;
    bool ascending = true;
    for (int64_t entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
      const int64_t column = matrix.entry_columns[static_cast<size_t>(entry)];
      ascending &= column > previous;
      previous = column;
    }
    require(ascending && previous < static_cast<int64_t>(matrix.n_columns), "Row ", row,
            " of the sparse matrix has column indices that are unsorted or out of range.");
  }
}

BoundMatrix from_csr(const Array<int64_t>& indptr, const Array<int32_t>& indices,
                     const py::array& data, size_t n_columns, double missing) {
  require(indptr.size() > 0 && data.ndim() == 1 && data.size() == indices.size(),
          "The sparse matrix is damaged: its data does not match its indices.");
  Matrix matrix;
  matrix.layout = Matrix::Layout::sparse_rows;
  matrix.n_rows = static_cast<size_t>(indptr.size() - 1);
  matrix.n_columns = n_columns;
  matrix.missing = missing;
  matrix.values = strided_of(data);
  matrix.row_offsets = view_of(indptr);
  matrix.entry_columns = view_of(indices);
  check_sparse_structure(matrix);
  return {std::move(matrix), py::make_tuple(indptr, indices, data)};
}

}  // namespace

Matrix matrix_of(const py::array& array, double missing) {
  require(array.ndim() == 2, "A table has two dimensions, but this array has ", array.ndim(), ".");
  Matrix matrix;
  matrix.n_rows = static_cast<size_t>(array.shape(0));
  matrix.n_columns = static_cast<size_t>(array.shape(1));
  matrix.missing = missing;
  matrix.values = strided_of(array);
  matrix.column_stride = array.strides(1);
  return matrix;
}

void bind_matrix(py::module_& module) {
  py::class_<BoundMatrix>(module, "Matrix")
      .def_static("from_array",
                  [](const py::array& array, double missing) {
                    return BoundMatrix{matrix_of(array, missing), array};
                  })
      .def_static("from_columns", from_columns)
      .def_static("from_csr", from_csr)
      .def_readonly("n_rows", &Matrix::n_rows)
      .def_readonly("n_columns", &Matrix::n_columns);
}

}  // namespace hornbeam
