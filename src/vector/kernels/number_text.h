#pragma once

// Numbers from and to text, and the casts that PostgreSQL makes by way of text, as row functions.
// Only plain spellings are read: white space, NaN, hexadecimal digits and the like are declined.

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "vector/numeric.h"

namespace columnar::number_text {

template <typename T>
std::optional<int64_t> ParseInteger(std::string_view text) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional<int64_t>(value) : std::nullopt;
}

template <typename T>
std::optional<double> ParseFloat(std::string_view text) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !(std::isnormal(value) || value == 0)) return {};
  return value;
}

std::optional<Decimal> ParseDecimal(std::string_view text);

// What these print lasts until their next call.
class IntegerPrinter {
 public:
  std::string_view operator()(int64_t value) {
    return {text_.data(), std::to_chars(text_.begin(), text_.end(), value).ptr};
  }

 private:
  std::array<char, 20> text_{};
};

class DecimalPrinter {
 public:
  std::string_view operator()(Decimal number);

 private:
  std::array<char, Decimal::kMaxDigits + 8> text_{};
};

// T is float or double.
template <typename T>
std::optional<double> DecimalToFloat(Decimal number) {
  // Both are exact, so their quotient is rightly rounded.
  constexpr auto kExact = __int128{1} << std::numeric_limits<T>::digits;
  const __int128 unit = PowerOfTen(number.scale);
  if (number.value < kExact && number.value > -kExact && unit < kExact) {
    return static_cast<T>(static_cast<int64_t>(number.value)) /
           static_cast<T>(static_cast<int64_t>(unit));
  }
  return ParseFloat<T>(DecimalPrinter()(number));
}

// What printf's %g shows with so many digits. Nothing if that would be very small, or have an
// exponent.
std::optional<Decimal> RoundedToDigits(double value, int digits);

template <typename T>
std::optional<Decimal> FloatToDecimal(double value) {
  if (const auto rounded = RoundedToDigits(value, std::numeric_limits<T>::digits10)) return rounded;
  std::array<char, 32> text{};
  return ParseDecimal(
      {text.data(), std::to_chars(text.begin(), text.end(), value, std::chars_format::general,
                                  std::numeric_limits<T>::digits10)
                        .ptr});
}

}  // namespace columnar::number_text
