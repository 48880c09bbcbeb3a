#include "bind/bind.h"

namespace hornbeam {

void bind_objective(py::module_& /*module*/) {}

}  // namespace hornbeam
