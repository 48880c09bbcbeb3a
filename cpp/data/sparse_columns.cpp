#include "data/sparse_columns.h"

#include <algorithm>
#include <numeric>

#include "base/parallel.h"

namespace hornbeam {

SparseColumns::SparseColumns(const Matrix& matrix) : offsets(matrix.n_columns + 2) {
  const auto n_entries = static_cast<size_t>(matrix.row_offsets.back());
  rows = Buffer<uint32_t>(n_entries);
  values = Buffer<double>(n_entries);
  for (const int32_t column : matrix.entry_columns.first(n_entries)) ++offsets[column + 2];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  // Each thread reads every row, but writes only its own columns.
  const size_t n_parts = std::min<size_t>(team_size(), 8);
  std::vector<int32_t> first_columns;
  for (size_t part = 0; part < n_parts; ++part) {
    const auto first =
        std::lower_bound(offsets.begin() + 1, offsets.end(), n_entries * part / n_parts);
    first_columns.push_back(static_cast<int32_t>(first - offsets.begin() - 1));
  }
  first_columns.push_back(INT32_MAX);
  parallel_for(n_parts, [&](size_t part, size_t /*thread*/) {
    const int32_t* columns = matrix.entry_columns.data();
    for (size_t row = 0; row < matrix.n_rows; ++row) {
      if (row % 4096 == 0) check_interrupt();
      const int32_t* end = columns + matrix.row_offsets[row + 1];
      const int32_t* at = columns + matrix.row_offsets[row];
      while (at < end && *at < first_columns[part]) ++at;
      for (const int32_t stop = first_columns[part + 1]; at < end && *at < stop; ++at) {
        const size_t place = offsets[*at + 1]++;
        rows[place] = static_cast<uint32_t>(row);
        values[place] = matrix.read(matrix.values, at - columns);
      }
    }
  });
  offsets.pop_back();
}

double absent_value(const Matrix& matrix) {
  return matrix.missing == 0 ? std::numeric_limits<double>::quiet_NaN() : 0;
}

}  // namespace hornbeam
