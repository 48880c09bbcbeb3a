#include "infer/margins.h"

namespace hornbeam {

void Finish::write(Grid<double> margins, size_t n_rows, size_t n_outputs, void* out) const {
  if (scale != 1) {
    for (size_t output = 0; output < n_outputs; ++output) {
      for (size_t row = 0; row < n_rows; ++row) margins(row, output) *= scale;
    }
  }
  if (margins.row_step == 1) {
    apply_link_by_output(link, margins.data, margins.column_step, n_rows, n_outputs);
  } else {
    apply_link(link, margins.data, n_rows, n_outputs);
    margins.row_step = linked_width(link, n_outputs);
  }

  const size_t n_columns = width(n_outputs);
  auto* values = static_cast<double*>(out);
  if (form == Form::indices) {
    copy_grid(margins, n_rows, n_columns, Grid<int64_t>{static_cast<int64_t*>(out), n_columns, 1});
  } else if (form != Form::complemented) {
    copy_grid(margins, n_rows, n_columns, Grid<double>{values, n_columns, 1});
  } else {
    for (size_t row = 0; row < n_rows; ++row) {
      values[2 * row] = 1 - margins.data[row];
      values[(2 * row) + 1] = margins.data[row];
    }
  }
}

}  // namespace hornbeam
