#include "data/matrix.h"

#include <algorithm>
#include <array>

#include "base/buffer.h"
#include "data/tile_kernels.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

size_t size_of(ValueType type) {
  return with_type(type, [](auto value) { return sizeof value; });
}

bool fits_float(const Strided& values) {
  return values.type == ValueType::f32 || size_of(values.type) <= 2;
}

// The leading rows in which `width` adjacent values can be read from `column` on. A read may run
// into the next row, but never past the array's last value.
size_t rows_readable(const Matrix& matrix, size_t column, size_t width) {
  const size_t size = size_of(matrix.values.type);
  if (matrix.layout != Matrix::Layout::array || matrix.values.stride <= 0 ||
      matrix.column_stride != static_cast<ptrdiff_t>(size) || matrix.n_columns == 1) {
    return 0;
  }
  const size_t overhang = (std::max(column + width, matrix.n_columns) - matrix.n_columns) * size;
  const size_t unsafe = divide_up(overhang, static_cast<size_t>(matrix.values.stride));
  return matrix.n_rows - std::min(unsafe, matrix.n_rows);
}

}  // namespace

bool Matrix::fits_float() const {
  if (layout != Layout::columns) return hornbeam::fits_float(values);
  return std::ranges::all_of(columns, hornbeam::fits_float);
}

template <class Real>
void read_tile(const Matrix& matrix, size_t first_row, size_t n_rows,
               std::span<const uint32_t> columns, Real* tile, size_t stride, Narrowing narrowing) {
  const auto& kernel = kernels<TileKernels<Real>>();
  const auto source = [&](size_t column, size_t begin, size_t end) {
    const Strided values = matrix.column(column);
    return TileSource{values.data + static_cast<ptrdiff_t>(first_row + begin) * values.stride,
                      values.stride,
                      end - begin,
                      values.type,
                      narrowing,
                      matrix.missing};
  };
  for (size_t next = 0; next < columns.size();) {
    const size_t first = next;
    std::array<Real*, 16> targets{};
    for (; next < columns.size() && columns[next] < columns[first] + kernel.lanes; ++next) {
      targets[columns[next] - columns[first]] = tile + next * stride;
    }
    const size_t readable = rows_readable(matrix, columns[first], kernel.lanes);
    const size_t transposed =
        std::min(n_rows, readable - std::min(readable, first_row)) / kernel.lanes * kernel.lanes;
    if (transposed > 0) {
      // Reading down columns defeats the hardware's prefetcher. So each group of columns fetches
      // its share of the following rows, in the order that they are stored in.
      const uintptr_t upcoming = reinterpret_cast<uintptr_t>(matrix.values.data) +
                                 ((first_row + n_rows) * matrix.values.stride) +
                                 (columns[first] * matrix.column_stride * n_rows);
      kernel.transpose(source(columns[first], 0, transposed), targets.data(), upcoming);
    }
    for (size_t index = first; index < next && transposed < n_rows; ++index) {
      kernel.read_column(source(columns[index], transposed, n_rows),
                         tile + index * stride + transposed);
    }
  }
}

template void read_tile(const Matrix&, size_t, size_t, std::span<const uint32_t>, float*, size_t,
                        Narrowing);
template void read_tile(const Matrix&, size_t, size_t, std::span<const uint32_t>, double*, size_t,
                        Narrowing);

}  // namespace hornbeam
