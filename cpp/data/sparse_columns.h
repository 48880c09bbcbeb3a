#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "data/matrix.h"

namespace hornbeam {

// A sparse matrix's entries column by column, each in the order of the rows. Missing ones are NaN.
struct SparseColumns {
  explicit SparseColumns(const Matrix& matrix);

  std::vector<size_t> offsets;
  Buffer<uint32_t> rows;
  Buffer<double> values;
};

// What an entry that is not stored stands for: 0, or NaN if the caller says that 0 is missing.
double absent_value(const Matrix& matrix);

}  // namespace hornbeam
