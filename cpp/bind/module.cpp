#include <exception>

#include "base/error.h"
#include "bind/bind.h"
#include "bind/derived.h"
#include "bind/spill.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

void raise_pending_signal() {
  const py::gil_scoped_acquire acquire;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature
void translate_input_error(std::exception_ptr error) {
  try {
    if (error) std::rethrow_exception(error);
  } catch (const InputError& input_error) {
    py::set_error(py::module_::import("hornbeam._errors").attr("XGBoostError"), input_error.what());
  }
}

void bind_all(py::module_& core) {
  py::register_local_exception_translator(translate_input_error);
  set_interrupt_hook(raise_pending_signal);
  core.attr("SIMD") = isa_name(active_isa());
  core.attr("COMPILER") = __VERSION__;
  core.def("resolve_threads", resolve_threads);
  bind_spill(core);

  const auto add = [&](const char* name, void (*bind)(py::module_&)) {
    py::module_ module = core.def_submodule(name);
    bind(module);
  };
  add("data", bind_data);
  add("derived", bind_derived);
  add("model", bind_model);
  add("objective", bind_objective);
  add("infer", bind_infer);
  add("boost", bind_boost);
  add("families", bind_families);
}

}  // namespace
}  // namespace hornbeam

PYBIND11_MODULE(_core, core) { hornbeam::bind_all(core); }
