cmake_minimum_required(VERSION 3.20)
project(hornbeam LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(HORNBEAM_DIGEST "Build the engine's test program instead of the Python extension" OFF)

find_package(OpenMP REQUIRED)

if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  message(FATAL_ERROR "hornbeam's kernels need g++ or clang. On Windows, set CXX=clang-cl.")
elseif(MSVC)
  # clang-cl passes on clang's own options after this prefix. It doesn't link clang's run-time
  # library by itself, which CPU detection and 128-bit division need.
  set(pass /clang:)
  execute_process(
    COMMAND ${CMAKE_CXX_COMPILER} /clang:--rtlib=compiler-rt /clang:-print-libgcc-file-name
    OUTPUT_VARIABLE builtins OUTPUT_STRIP_TRAILING_WHITESPACE)
  link_libraries(${builtins})
  add_compile_definitions(NOMINMAX _CRT_SECURE_NO_WARNINGS)
endif()

# A fused multiply-add rounds differently, and only some instruction sets have one.
add_compile_options(${pass}-Wall -Wextra -Wno-psabi ${pass}-ffp-contract=off ${pass}-fno-math-errno
                    ${pass}-fno-trapping-math)
# `omp simd` is a hint, and clang reports each loop where it doesn't take it.
add_compile_options($<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)
if(CMAKE_BUILD_TYPE STREQUAL "Sanitized")
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(-Og -g1 -D_GLIBCXX_ASSERTIONS ${sanitizers})
  add_link_options(${sanitizers})
endif()
include_directories(cpp)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS cpp/*.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS cpp/*_kernels.cpp)
file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bind/*.cpp)
list(REMOVE_ITEM engine_sources ${kernel_sources} ${binding_sources})

# Parsing these headers is much of a cold build. A compiler cache works better without this.
function(precompile target)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    target_precompile_headers(${target} PRIVATE ${ARGN})
  endif()
endfunction()

add_library(engine STATIC ${engine_sources})
precompile(engine <algorithm> <cmath> <functional> <memory> <mutex> <span> <sstream> <vector>)
target_link_libraries(engine PUBLIC OpenMP::OpenMP_CXX)
# Builds that only check the engine compile it as one unit, which takes a fraction of the time.
if(CMAKE_BUILD_TYPE STREQUAL "Sanitized" OR HORNBEAM_DIGEST)
  set_target_properties(engine PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

# Every *_kernels.cpp is compiled once for each instruction set.
function(add_kernels isa)
  add_library(kernels_${isa} OBJECT ${kernel_sources})
  target_compile_definitions(kernels_${isa} PRIVATE HORNBEAM_ISA=${isa})
  target_compile_options(kernels_${isa} PRIVATE ${ARGN})
  target_sources(engine PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endfunction()

add_kernels(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt)
  add_kernels(avx2 ${avx2_flags})
  add_kernels(avx512 ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi
              -mavx512vbmi2 ${pass}-mprefer-vector-width=512)
  precompile(kernels_avx2 <immintrin.h>)
  precompile(kernels_avx512 <immintrin.h>)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64|ARM64")
  add_kernels(neon -DHORNBEAM_NEON)
endif()

if(HORNBEAM_DIGEST)
  add_executable(digest tests/native/digest.cpp)
  target_link_libraries(digest PRIVATE engine)
  return()
endif()

find_package(Python 3.14 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
if(SKBUILD_STATE STREQUAL "wheel")
  # In one unit, pybind11's templates are compiled once instead of in every file.
  set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
else()
  precompile(_core <pybind11/pybind11.h> <pybind11/numpy.h> <pybind11/stl.h>)
endif()
# Glue only: this is smaller, and quicker to build.
target_compile_options(_core PRIVATE $<IF:$<CONFIG:Sanitized>,-O0,${pass}-O1>)
target_link_libraries(_core PRIVATE engine)
install(TARGETS _core DESTINATION hornbeam)
