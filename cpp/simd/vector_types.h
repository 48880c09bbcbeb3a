// Native-width vectors, in GCC and Clang's vector extensions. For *_kernels.cpp files only.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam::HORNBEAM_ISA {

#if defined(__AVX512F__)
constexpr size_t kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr size_t kVectorBytes = 32;
#else
constexpr size_t kVectorBytes = 16;
#endif

template <class T>
constexpr size_t kLanes = kVectorBytes / sizeof(T);

template <class T, size_t N>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias
  typedef T Type __attribute__((vector_size(N * sizeof(T))));
};

template <class T, size_t N = kLanes<T>>
using Vector = typename VectorOf<T, N>::Type;

using Bytes = Vector<uint8_t>;
using Ints = Vector<int32_t>;
using Longs = Vector<int64_t>;
using Floats = Vector<float>;
using Doubles = Vector<double>;

template <class T, size_t N = kLanes<T>>
Vector<T, N> load(const T* source) {
  Vector<T, N> vector;
  __builtin_memcpy(&vector, source, sizeof vector);
  return vector;
}

template <class V>
void store(void* target, V vector) {
  __builtin_memcpy(target, &vector, sizeof vector);
}

template <class T, size_t N = kLanes<T>>
Vector<T, N> broadcast(T value) {
  return value - Vector<T, N>{};  // subtracting keeps the sign of -0.0
}

// The same bits as another type.
template <class To, class From>
To as(From from) {
  return __builtin_bit_cast(To, from);
}

// The same values, lane by lane, as another type.
template <class To, class From>
To convert(From from) {
  return __builtin_convertvector(from, To);
}

template <class T>
T min(T a, T b) {
  return a < b ? a : b;
}

template <class T>
T max(T a, T b) {
  return a > b ? a : b;
}

// 0, 1, 2, ...
template <class T>
Vector<T> lane_numbers() {
  Vector<T> numbers{};
  for (size_t lane = 0; lane < kLanes<T>; ++lane) numbers[lane] = static_cast<T>(lane);
  return numbers;
}

}  // namespace hornbeam::HORNBEAM_ISA
