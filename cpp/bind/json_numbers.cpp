#include "bind/json_numbers.h"

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "base/error.h"

namespace hornbeam {
namespace {

// Up to these, digits and powers of ten are exact doubles, so one operation rounds correctly.
constexpr int kExactDigits = 15;
constexpr std::array kExactPowers = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,
                                     1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
                                     1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20};

// Reads one array of numbers. The text must end in a zero byte, which stops every loop.
class ArrayReader {
 public:
  // From just after "[". Returns the position after "]", or null if it is no such array.
  const char* read(const char* start) {
    at_ = start;
    numbers_.clear();
    has_floats_ = false;
    do {
      skip_spaces();
      if (!read_number()) return nullptr;
      skip_spaces();
    } while (skip(','));
    return skip(']') ? at_ : nullptr;
  }

  py::array last_array() const {
    const auto size = static_cast<py::ssize_t>(numbers_.size());
    if (has_floats_) return py::array_t<double>(size, numbers_.data());
    py::array_t<int64_t> integers(size);
    int64_t* target = integers.mutable_data();
    for (const double number : numbers_) *target++ = static_cast<int64_t>(number);
    return integers;
  }

 private:
  bool skip(char wanted) {
    if (*at_ != wanted) return false;
    ++at_;
    return true;
  }

  void skip_spaces() {
    while (*at_ == ' ' || *at_ == '\n' || *at_ == '\r' || *at_ == '\t') ++at_;
  }

  // Appends the digits to `value`, which may wrap, and returns their count.
  ptrdiff_t read_digits(uint64_t& value) {
    const char* start = at_;
    for (; *at_ >= '0' && *at_ <= '9'; ++at_)
      value = 10 * value + static_cast<uint64_t>(*at_ - '0');
    return at_ - start;
  }

  bool read_number() {
    const char* start = at_;
    const double sign = skip('-') ? -1 : 1;
    uint64_t digits = 0;
    const ptrdiff_t n_whole = read_digits(digits);
    if (n_whole == 0) return (*at_ == 'N' || *at_ == 'I') && read_slowly(start);
    if (*at_ != '.' && *at_ != 'e' && *at_ != 'E') {
      numbers_.push_back(sign * static_cast<double>(digits));
      return n_whole <= kExactDigits;
    }
    const ptrdiff_t n_decimals = skip('.') ? read_digits(digits) : 0;
    ptrdiff_t power = -n_decimals;
    if (skip('e') || skip('E')) {
      const bool is_negative = !skip('+') && skip('-');
      uint64_t exponent = 0;
      const ptrdiff_t length = read_digits(exponent);
      if (length == 0 || length > 3) return read_slowly(start);
      power += static_cast<ptrdiff_t>(exponent) * (is_negative ? -1 : 1);
    }
    const auto steps = static_cast<size_t>(power < 0 ? -power : power);
    if (n_whole + n_decimals > kExactDigits || steps >= kExactPowers.size()) {
      return read_slowly(start);
    }
    const double number = sign * static_cast<double>(digits);
    numbers_.push_back(power < 0 ? number / kExactPowers[steps] : number * kExactPowers[steps]);
    has_floats_ = true;
    return true;
  }

  bool read_slowly(const char* start) {
    char* end = nullptr;
    numbers_.push_back(PyOS_string_to_double(start, &end, nullptr));
    PyErr_Clear();
    at_ = end;
    has_floats_ = true;
    return end != start;
  }

  const char* at_ = nullptr;
  std::vector<double> numbers_;
  bool has_floats_ = false;
};

// The position of the quote that closes a string, or one at or past the end of the text.
size_t end_of_string(std::string_view text, size_t opening) {
  size_t at = opening + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return at;
}

}  // namespace

py::tuple lift_json_arrays(const py::bytes& document) {
  const auto text = static_cast<std::string_view>(document);  // bytes always end in a zero
  std::string rest;
  py::list arrays;
  ArrayReader reader;
  size_t copied = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      at = end_of_string(text, at);
    } else if (const char* end = text[at] == '[' ? reader.read(&text[at] + 1) : nullptr) {
      arrays.append(reader.last_array());
      rest.append(text, copied, at - copied).append("-Infinity");
      copied = static_cast<size_t>(end - text.data());
      at = copied - 1;
    }
  }
  return py::make_tuple(py::bytes(rest.append(text, copied)), arrays);
}

template <class T>
py::list json_arrays(const Array<T>& values, const Array<int64_t>& offsets) {
  const auto numbers = view_of(values);
  const auto bounds = view_of(offsets);
  py::list arrays;
  std::string text;
  std::array<char, 32> digits{};
  char* const limit = digits.data() + digits.size();
  for (size_t run = 1; run < bounds.size(); ++run) {
    const auto begin = static_cast<size_t>(bounds[run - 1]);
    const auto end = static_cast<size_t>(bounds[run]);
    require(end <= numbers.size(), "An offset lies outside its array.");
    text = "[";
    for (size_t i = begin; i < end; ++i) {
      std::to_chars_result written{};
      if constexpr (std::is_floating_point_v<T>) {
        written = std::to_chars(digits.data(), limit, numbers[i], std::chars_format::scientific);
      } else {
        written = std::to_chars(digits.data(), limit, numbers[i]);
      }
      *written.ptr = ',';
      text.append(digits.data(), static_cast<size_t>(written.ptr + 1 - digits.data()));
    }
    if (begin < end) text.pop_back();
    arrays.append(py::bytes(text += ']'));
  }
  return arrays;
}

template py::list json_arrays(const Array<float>&, const Array<int64_t>&);
template py::list json_arrays(const Array<int64_t>&, const Array<int64_t>&);

}  // namespace hornbeam
