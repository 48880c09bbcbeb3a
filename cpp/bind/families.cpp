#include "bind/bind.h"

namespace hornbeam {

void bind_families(py::module_& /*module*/) {}

}  // namespace hornbeam
