#include "bind/bind.h"

namespace hornbeam {

void bind_boost(py::module_& /*module*/) {}

}  // namespace hornbeam
