#include "data/sparse_columns.h"

#include <numeric>

#include "base/parallel.h"

namespace hornbeam {

SparseColumns::SparseColumns(const Matrix& matrix) : offsets(matrix.n_columns + 2) {
  const auto n_entries = static_cast<size_t>(matrix.row_offsets.back());
  rows = Buffer<uint32_t>(n_entries);
  values = Buffer<double>(n_entries);
  for (const int32_t column : matrix.entry_columns.first(n_entries)) ++offsets[column + 2];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  for (size_t row = 0; row < matrix.n_rows; ++row) {
    if (row % 4096 == 0) check_interrupt();
    for (int64_t entry = matrix.row_offsets[row]; entry < matrix.row_offsets[row + 1]; ++entry) {
      const size_t place = offsets[matrix.entry_columns[entry] + 1]++;
      rows[place] = static_cast<uint32_t>(row);
      values[place] = matrix.read(matrix.values, entry);
    }
  }
  offsets.pop_back();
}

double absent_value(const Matrix& matrix) {
  return matrix.missing == 0 ? std::numeric_limits<double>::quiet_NaN() : 0;
}

}  // namespace hornbeam
