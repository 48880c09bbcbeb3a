#pragma once

#include <cstddef>

namespace hornbeam {

// The binned table.
class Dataset {
 public:
  size_t n_rows() const;
  size_t n_columns() const;
};

}  // namespace hornbeam
