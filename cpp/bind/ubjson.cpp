#include "bind/ubjson.h"

#include <pybind11/numpy.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <stdexcept>

namespace hornbeam {
namespace {

namespace py = pybind11;

constexpr int kMaxNesting = 32;

template <class T>
T from_big_endian(const char* bytes) {
  static_assert(std::endian::native == std::endian::little);
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(T));
  word = __builtin_bswap64(word) >> (64 - 8 * sizeof(T));
  T value;
  std::memcpy(&value, &word, sizeof(T));
  return value;
}

// Calls visit(T{}) for the type of number that a marker stands for.
template <class Visit>
auto with_number_type(char marker, const Visit& visit) {
  switch (marker) {
    case 'i':
      return visit(int8_t{});
    case 'U':
      return visit(uint8_t{});
    case 'I':
      return visit(int16_t{});
    case 'l':
      return visit(int32_t{});
    case 'L':
      return visit(int64_t{});
    case 'd':
      return visit(float{});
    case 'D':
      return visit(double{});
    default:
      throw std::invalid_argument("its UBJSON has an unknown type marker");
  }
}

class Decoder {
 public:
  explicit Decoder(std::string_view data) : rest_(data) {}

  py::object document() {
    py::object root = value(0);
    if (!rest_.empty()) throw std::invalid_argument("its UBJSON is followed by other bytes");
    return root;
  }

 private:
  const char* take(size_t count, size_t item_size = 1) {
    if (count > rest_.size() / item_size) throw std::invalid_argument("its UBJSON is cut short");
    const char* start = rest_.data();
    rest_.remove_prefix(count * item_size);
    return start;
  }

  bool skip(char marker) { return rest_.starts_with(marker) && take(1) != nullptr; }

  // A negative length becomes a huge one, which `take` refuses.
  size_t length() {
    return with_number_type(*take(1), [&]<class T>(T) -> size_t {
      if constexpr (std::is_integral_v<T>) {
        return static_cast<size_t>(from_big_endian<T>(take(sizeof(T))));
      }
      throw std::invalid_argument("its UBJSON has a length that is no integer");
    });
  }

  py::str string() {
    const size_t size = length();
    return {take(size), size};
  }

  py::object value(int depth) {
    if (depth > kMaxNesting) throw std::invalid_argument("its UBJSON is nested too deeply");
    switch (const char marker = *take(1)) {
      case '{':
        return object(depth + 1);
      case '[':
        return skip('$') ? typed_array() : list(depth + 1);
      case 'S':
        return string();
      case 'Z':
        return py::none();
      case 'T':
      case 'F':
        return py::bool_(marker == 'T');
      default:
        return with_number_type(
            marker, [&]<class T>(T) { return py::cast(+from_big_endian<T>(take(sizeof(T)))); });
    }
  }

  // A container either starts with its count or ends with a marker.
  template <class ReadItem>
  void read_items(char end_marker, const ReadItem& read_item) {
    if (skip('#')) {
      for (size_t left = length(); left > 0; --left) read_item();
    } else {
      while (!skip(end_marker)) read_item();
    }
  }

  py::object object(int depth) {
    py::dict entries;
    read_items('}', [&] {
      const py::str key = string();
      entries[key] = value(depth);
    });
    return entries;
  }

  py::object list(int depth) {
    py::list items;
    read_items(']', [&] { items.append(value(depth)); });
    return items;
  }

  py::object typed_array() {
    const char marker = *take(1);
    if (!skip('#')) throw std::invalid_argument("its UBJSON has a typed array with no length");
    const size_t count = length();
    return with_number_type(marker, [&]<class T>(T) -> py::object {
      const char* source = take(count, sizeof(T));
      py::array_t<T> array(static_cast<py::ssize_t>(count));
      T* target = array.mutable_data();
      for (size_t i = 0; i < count; ++i) target[i] = from_big_endian<T>(source + i * sizeof(T));
      return array;
    });
  }

  std::string_view rest_;
};

}  // namespace

py::object decode_ubjson(std::string_view data) { return Decoder(data).document(); }

}  // namespace hornbeam
