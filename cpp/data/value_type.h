#pragma once

#include <cstdint>

namespace hornbeam {

enum class ValueType : uint8_t { f32, f64, i8, i16, i32, i64, u8, u16, u32, u64 };

// Calls visit(T{}) with the C++ type that `type` stands for.
template <class Visit>
decltype(auto) with_type(ValueType type, const Visit& visit) {
  // clang-format off
  switch (type) {
    case ValueType::f32: return visit(float{});
    case ValueType::f64: return visit(double{});
    case ValueType::i8: return visit(int8_t{});
    case ValueType::i16: return visit(int16_t{});
    case ValueType::i32: return visit(int32_t{});
    case ValueType::i64: return visit(int64_t{});
    case ValueType::u8: return visit(uint8_t{});
    case ValueType::u16: return visit(uint16_t{});
    case ValueType::u32: return visit(uint32_t{});
    default: return visit(uint64_t{});
  }
  // clang-format on
}

// How a value is narrowed to float. Rounding down keeps `x < t` for every float t.
enum class Narrowing : uint8_t { down, nearest };

}  // namespace hornbeam
