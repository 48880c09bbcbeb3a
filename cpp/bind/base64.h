// Base64 with padding, as binascii has it. With binascii's own, this is most of the time that it
// takes to load a model from the XGBoost file that carries it.
#pragma once

#include <pybind11/pybind11.h>

#include <string_view>

namespace hornbeam {

pybind11::bytes encode_base64(std::string_view data);

// Throws std::invalid_argument if `text` is anything but Base64.
pybind11::bytes decode_base64(std::string_view text);

}  // namespace hornbeam
