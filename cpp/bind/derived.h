#pragma once

#include "bind/bind.h"

namespace hornbeam {

void bind_derived(py::module_& module);

}  // namespace hornbeam
