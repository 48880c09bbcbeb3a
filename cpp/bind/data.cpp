#include "bind/bind.h"

namespace hornbeam {

void bind_data(py::module_& module) { bind_matrix(module); }

}  // namespace hornbeam
