// A borrowed view of the caller's table, in whatever type and order it came.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "data/value_type.h"

namespace hornbeam {

// Aligned values in native byte order, `stride` bytes apart.
struct Strided {
  const std::byte* data = nullptr;
  ptrdiff_t stride = 0;
  ValueType type = ValueType::f64;

  template <class T>
  const T& at(size_t index) const {
    return *reinterpret_cast<const T*>(data + static_cast<ptrdiff_t>(index) * stride);
  }
  double value(size_t index) const {
    return with_type(type, [&]<class T>(T) { return static_cast<double>(at<T>(index)); });
  }
};

struct Matrix {
  enum class Layout : uint8_t { array, columns, sparse_rows };

  Layout layout = Layout::array;
  size_t n_rows = 0;
  size_t n_columns = 0;
  // This value is missing, as NaN always is.
  double missing = std::numeric_limits<double>::quiet_NaN();

  // array: the first column, and the bytes from one column to the next.
  // sparse_rows: the stored entries.
  Strided values;
  ptrdiff_t column_stride = 0;
  // columns: each has its own type.
  std::vector<Strided> columns;
  // sparse_rows: CSR, with each row's columns strictly ascending. An absent entry is 0.
  std::span<const int64_t> row_offsets;
  std::span<const int32_t> entry_columns;

  bool sparse() const { return layout == Layout::sparse_rows; }

  // For the two dense layouts.
  Strided column(size_t index) const {
    if (layout == Layout::columns) return columns[index];
    return {values.data + static_cast<ptrdiff_t>(index) * column_stride, values.stride,
            values.type};
  }

  // A stored value as a double, or NaN if it is the missing one.
  double read(const Strided& source, size_t index) const {
    const double value = source.value(index);
    const double marker = source.type == ValueType::f32 ? static_cast<float>(missing) : missing;
    return value == marker ? std::numeric_limits<double>::quiet_NaN() : value;
  }

  // Whether float32 holds every value exactly, by its type alone.
  bool fits_float() const;
};

// Copies rows [first_row, first_row + n_rows) of the ascending `columns` of a dense matrix, so that
// columns[i] starts at tile + i * stride. Missing values become NaN. Real is float or double.
// `stride` is at least n_rows rounded up to 16; what follows a column's rows is unspecified.
template <class Real>
void read_tile(const Matrix& matrix, size_t first_row, size_t n_rows,
               std::span<const uint32_t> columns, Real* tile, size_t stride,
               Narrowing narrowing = Narrowing::down);

}  // namespace hornbeam
