// The arguments that place a call on one of several workers. None stands for a single machine.
#pragma once

#include "base/collective.h"
#include "base/error.h"
#include "bind/bind.h"

namespace hornbeam {

inline const Collective& collective_of(const py::object& object) {
  return object.is_none() ? Collective::local() : object.cast<const Collective&>();
}

// A view of an array with a (first row, first number) for each run, which the caller keeps alive.
inline RowNumbers row_numbers_of(const py::object& object) {
  if (object.is_none()) return {};
  require(py::isinstance<Array<uint64_t>>(object), "Runs of rows must be contiguous uint64.");
  const std::span<const uint64_t> words = view_of(object.cast<Array<uint64_t>>());
  require(words.empty() || words[0] == 0, "Runs of rows must start at row 0.");
  return RowNumbers({reinterpret_cast<const RowNumbers::Run*>(words.data()), words.size() / 2});
}

}  // namespace hornbeam
