// A `with` block in which large arrays live in files: the engine's, and NumPy's too.
#include "bind/spill.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <system_error>

#include "base/platform.h"

namespace hornbeam {
namespace {

// NumPy doesn't always know the size of what it frees, so a block starts with its own.
constexpr size_t kHeaderBytes = 64;

char* header_of(void* array) { return static_cast<char*>(array) - kHeaderBytes; }
size_t& size_of(void* array) { return *reinterpret_cast<size_t*>(header_of(array)); }

void* allocate(void* /*context*/, size_t size) try {
  void* array = static_cast<char*>(allocate_bytes(kHeaderBytes + size)) + kHeaderBytes;
  size_of(array) = size;
  return array;
} catch (const std::exception&) {
  return nullptr;
}

void* allocate_zeros(void* context, size_t count, size_t width) {
  void* array = allocate(context, count * width);
  return array == nullptr ? nullptr : std::memset(array, 0, count * width);
}

void release(void* /*context*/, void* array, size_t /*size*/) {
  if (array != nullptr) release_bytes(header_of(array), kHeaderBytes + size_of(array));
}

void* reallocate(void* context, void* old, size_t size) {
  void* array = allocate(context, size);
  if (array == nullptr || old == nullptr) return array;
  std::memcpy(array, old, std::min(size, size_of(old)));
  release(context, old, 0);
  return array;
}

// Version 1 of NumPy's PyDataMem_Handler (NEP 49). Like pybind11, this needs no NumPy headers.
struct MemoryHandler {
  char name[127] = "hornbeam";
  uint8_t version = 1;
  void* context = nullptr;
  decltype(&allocate) malloc = allocate;
  decltype(&allocate_zeros) calloc = allocate_zeros;
  decltype(&reallocate) realloc = reallocate;
  decltype(&release) free = release;
};

// Returns the one before. Null is NumPy's own.
py::object set_numpy_handler(py::handle handler) {
  constexpr size_t kSetHandlerIndex = 304;
  const py::capsule api = py::detail::import_numpy_core_submodule("multiarray").attr("_ARRAY_API");
  const auto set =
      reinterpret_cast<PyObject* (*)(PyObject*)>(api.get_pointer<void*>()[kSetHandlerIndex]);
  PyObject* before = set(handler.ptr());
  if (before == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(before);
}

class Spill {
 public:
  explicit Spill(std::optional<std::string> prefix) : prefix_(std::move(prefix)) {}

  void enter() {
    static const MemoryHandler kHandler;
    outer_handler_ =
        set_numpy_handler(prefix_ ? py::capsule(&kHandler, "mem_handler") : py::object());
    outer_prefix_ = std::exchange(spill_prefix(), prefix_ ? prefix_->c_str() : nullptr);
  }

  void exit(const py::args& /*error*/) {
    spill_prefix() = outer_prefix_;
    set_numpy_handler(outer_handler_);
  }

 private:
  std::optional<std::string> prefix_;
  const char* outer_prefix_ = nullptr;
  py::object outer_handler_;
};

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature
void translate_file_error(std::exception_ptr error) {
  try {
    if (error) std::rethrow_exception(error);
  } catch (const std::system_error& failure) {
    py::set_error(PyExc_OSError, py::make_tuple(failure.code().value(), failure.what()));
  }
}

}  // namespace

void bind_spill(py::module_& module) {
  py::register_local_exception_translator(translate_file_error);
  py::class_<Spill>(module, "Spill")
      .def(py::init<std::optional<std::string>>())
      .def("__enter__", &Spill::enter)
      .def("__exit__", &Spill::exit);
}

}  // namespace hornbeam
