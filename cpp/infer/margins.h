// Margins on their way from a starting value to the caller's array.
#pragma once

#include <cstddef>
#include <cstdint>

#include "objective/link.h"

namespace hornbeam {

// A table of rows by outputs, in any order.
template <class T>
struct Grid {
  T* data = nullptr;
  size_t row_step = 0;
  size_t column_step = 0;

  T& operator()(size_t row, size_t column) const {
    return data[(row * row_step) + (column * column_step)];
  }
  Grid from(size_t row, size_t column = 0) const {
    return {&(*this)(row, column), row_step, column_step};
  }
};

template <class From, class To>
void copy_grid(Grid<From> from, size_t n_rows, size_t n_columns, Grid<To> to) {
  for (size_t column = 0; column < n_columns; ++column) {
    for (size_t row = 0; row < n_rows; ++row) to(row, column) = static_cast<To>(from(row, column));
  }
}

// What becomes of a margin m: link(scale * m), stored in one of these forms.
struct Finish {
  enum class Form : uint8_t {
    values,  // a vector if there is one a row, and otherwise a table
    table,
    complemented,  // a single probability p, as the two columns 1 - p and p
    indices,       // int64 instead of double
  };

  Link link = Link::identity;
  double scale = 1;
  Form form = Form::values;

  size_t width(size_t n_outputs) const {
    return form == Form::complemented ? 2 : linked_width(link, n_outputs);
  }

  // Overwrites `margins`, whose rows or outputs are adjacent. `out` is [row][width].
  void write(Grid<double> margins, size_t n_rows, size_t n_outputs, void* out) const;
};

}  // namespace hornbeam
