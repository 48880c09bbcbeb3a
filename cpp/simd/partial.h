// Loops over arrays that have no slack after their end. For *_kernels.cpp files only.
#pragma once

#include "simd/vector_types.h"

namespace hornbeam::HORNBEAM_ISA {

// The first `count` lanes, or all of them if there are fewer. The others are 0.
template <class T>
[[gnu::always_inline]] inline Vector<T> load_first(const T* source, size_t count) {
  if (count >= kLanes<T>) [[likely]] {
    return load(source);
  }
  Vector<T> vector{};
  __builtin_memcpy(&vector, source, count * sizeof(T));
  return vector;
}

// Writes the whole vector, or only `count` elements of `target` if that is less.
template <class T, class V>
[[gnu::always_inline]] inline void store_first(T* target, V vector, size_t count) {
  if (count * sizeof(T) >= sizeof vector) [[likely]] {
    store(target, vector);
  } else {
    const V copy = vector;  // keeps `vector` itself in a register
    __builtin_memcpy(target, &copy, count * sizeof(T));
  }
}

// out[i] = function(values[i]), a vector at a time.
template <class Function>
void transform(const double* values, size_t n, double* out, const Function& function) {
  for (size_t i = 0; i < n; i += kLanes<double>) {
    store_first(out + i, function(load_first(values + i, n - i)), n - i);
  }
}

}  // namespace hornbeam::HORNBEAM_ISA
