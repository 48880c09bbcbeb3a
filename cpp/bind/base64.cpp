#include "bind/base64.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <stdexcept>

namespace hornbeam {
namespace {

namespace py = pybind11;

constexpr std::string_view kDigits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

constexpr auto kDigitPairs = [] {
  std::array<std::array<char, 2>, 4096> pairs{};
  for (size_t i = 0; i < pairs.size(); ++i) pairs[i] = {kDigits[i / 64], kDigits[i % 64]};
  return pairs;
}();

// Anything but a digit sets the top bit of its group.
constexpr auto kValues = [] {
  std::array<uint32_t, 256> values{};
  values.fill(~uint32_t{0});
  for (uint32_t i = 0; i < kDigits.size(); ++i) values[static_cast<uint8_t>(kDigits[i])] = i;
  return values;
}();

void encode_group(const char* bytes, char* digits) {
  const auto at = [&](size_t i) -> uint32_t { return static_cast<uint8_t>(bytes[i]); };
  const uint32_t group = (at(0) << 16) | (at(1) << 8) | at(2);
  std::memcpy(digits, kDigitPairs[group / 4096].data(), 2);
  std::memcpy(digits + 2, kDigitPairs[group % 4096].data(), 2);
}

void decode_group(const char* digits, char* bytes) {
  const auto at = [&](size_t i) { return kValues[static_cast<uint8_t>(digits[i])]; };
  const uint32_t group = (at(0) << 18) | (at(1) << 12) | (at(2) << 6) | at(3);
  if (group >> 31 != 0) throw std::invalid_argument("its Base64 holds other characters");
  for (size_t i = 0; i < 3; ++i) bytes[i] = static_cast<char>(group >> (16 - (8 * i)));
}

}  // namespace

py::bytes encode_base64(std::string_view data) {
  py::bytes text(nullptr, (data.size() + 2) / 3 * 4);
  char* out = PyBytes_AsString(text.ptr());
  for (; data.size() >= 3; data.remove_prefix(3), out += 4) encode_group(&data.front(), out);
  if (!data.empty()) {
    std::array<char, 3> last{};
    std::ranges::copy(data, last.begin());
    encode_group(last.data(), out);
    std::fill(out + data.size() + 1, out + 4, '=');
  }
  return text;
}

py::bytes decode_base64(std::string_view text) {
  if (text.size() % 4 != 0) throw std::invalid_argument("its Base64 is cut short");
  text.remove_suffix(text.ends_with("==") ? 2 : static_cast<size_t>(text.ends_with('=')));
  py::bytes data(nullptr, text.size() * 3 / 4);
  char* out = PyBytes_AsString(data.ptr());
  for (; text.size() >= 4; text.remove_prefix(4), out += 3) decode_group(&text.front(), out);
  if (!text.empty()) {
    std::array<char, 4> digits{'A', 'A', 'A', 'A'};
    std::array<char, 3> last{};
    std::ranges::copy(text, digits.begin());
    decode_group(digits.data(), last.data());
    std::copy_n(last.begin(), text.size() - 1, out);
  }
  return data;
}

}  // namespace hornbeam
