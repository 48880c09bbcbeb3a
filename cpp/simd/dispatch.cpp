#include "simd/dispatch.h"

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace hornbeam {
namespace {

// Slowest first.
std::vector<Isa> supported_isas() {
  std::vector<Isa> isas{Isa::portable};
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) return isas;
  isas.push_back(Isa::avx2);
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
      __builtin_cpu_supports("avx512vbmi2")) {
    isas.push_back(Isa::avx512);
  }
#elif defined(__aarch64__)
  isas.push_back(Isa::neon);
#endif
  return isas;
}

Isa choose_isa() {
  const std::vector<Isa> isas = supported_isas();
  const char* requested = std::getenv("HORNBEAM_SIMD");
  if (requested == nullptr || *requested == '\0') return isas.back();
  std::string choices;
  for (const Isa isa : isas) {
    if (std::string_view(requested) == isa_name(isa)) return isa;
    choices += (choices.empty() ? "" : ", ") + std::string(isa_name(isa));
  }
  fail("HORNBEAM_SIMD is '", requested, "', but this CPU runs only: ", choices, ".");
}

}  // namespace

Isa active_isa() {
  static const Isa isa = choose_isa();
  return isa;
}

const char* isa_name(Isa isa) {
  constexpr const char* kNames[] = {"portable", "avx2", "avx512", "neon"};
  return kNames[static_cast<int>(isa)];
}

}  // namespace hornbeam
