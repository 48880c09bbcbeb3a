#pragma once

#include "bind/bind.h"

namespace hornbeam {

void bind_spill(py::module_& module);

}  // namespace hornbeam
