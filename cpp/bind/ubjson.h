#pragma once

#include <pybind11/pybind11.h>

#include <string_view>

namespace hornbeam {

// A UBJSON document as Python values, with typed arrays as NumPy's. Throws std::invalid_argument
// if it is malformed. Time and memory are linear in the input, whatever lengths it claims.
pybind11::object decode_ubjson(std::string_view data);

}  // namespace hornbeam
