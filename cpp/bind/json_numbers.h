// Arrays of numbers to and from JSON. Python's json module does the rest of a document, but it
// would make an object of each of a model's millions of numbers.
#pragma once

#include "bind/bind.h"

namespace hornbeam {

// Returns the text with "-Infinity" in place of each array of one or more numbers, and those
// arrays in order: int64 if every number is an integer, otherwise float64. Anything malformed is
// left in the text.
py::tuple lift_json_arrays(const py::bytes& document);

// A JSON array for each run values[offsets[i] : offsets[i + 1]]. T is float or int64_t. Floats
// always get an exponent, since XGBoost refuses an integer among them.
template <class T>
py::list json_arrays(const Array<T>& values, const Array<int64_t>& offsets);

}  // namespace hornbeam
