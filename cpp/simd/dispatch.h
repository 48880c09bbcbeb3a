// Chooses the instruction set at run time.
//
// Each *_kernels.cpp file is compiled once per instruction set, and exports one table of function
// pointers by specialising kernels_for. Everything else in it lives in hornbeam::HORNBEAM_ISA or an
// unnamed namespace, and it instantiates no shared inline code, not even std::min: the linker would
// keep one copy, perhaps the AVX-512 one.
#pragma once

#include <cstdint>

namespace hornbeam {

enum class Isa : uint8_t { portable, avx2, avx512, neon };

// The best that the CPU has, unless HORNBEAM_SIMD names another.
Isa active_isa();
const char* isa_name(Isa isa);

template <class Table, Isa>
const Table& kernels_for();

template <class Table>
const Table& kernels() {
  static const Table& table = []() -> const Table& {
#if defined(__x86_64__)
    if (active_isa() == Isa::avx512) return kernels_for<Table, Isa::avx512>();
    if (active_isa() == Isa::avx2) return kernels_for<Table, Isa::avx2>();
#elif defined(__aarch64__)
    if (active_isa() == Isa::neon) return kernels_for<Table, Isa::neon>();
#endif
    return kernels_for<Table, Isa::portable>();
  }();
  return table;
}

}  // namespace hornbeam
