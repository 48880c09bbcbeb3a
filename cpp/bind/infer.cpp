#include "bind/bind.h"

namespace hornbeam {

void bind_infer(py::module_& /*module*/) {}

}  // namespace hornbeam
