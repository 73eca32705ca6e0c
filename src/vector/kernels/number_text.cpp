#include "vector/kernels/number_text.h"

#include <bit>

#include "vector/kernels/decimal_math.h"

namespace columnar::number_text {

std::optional<Decimal> ParseDecimal(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  Decimal number;
  int digits = 0;
  bool has_point = false;
  size_t at = is_negative ? 1 : 0;
  for (; at < text.size() && (text[at] | 0x20) != 'e'; ++at) {
    if (text[at] == '.' && !has_point) {
      has_point = true;
      continue;
    }
    if (text[at] < '0' || text[at] > '9' || ++digits > Decimal::kMaxDigits) return std::nullopt;
    number.value = number.value * 10 + (text[at] - '0');
    number.scale += int{has_point};
  }
  if (digits == 0) return std::nullopt;
  if (is_negative) number.value = -number.value;
  if (at == text.size()) return number;

  std::string_view exponent_text = text.substr(at + 1);
  if (exponent_text.starts_with('+') && !exponent_text.starts_with("+-")) {
    exponent_text.remove_prefix(1);
  }
  const std::optional<int64_t> exponent = ParseInteger<int8_t>(exponent_text);
  if (!exponent) return std::nullopt;
  number.scale -= static_cast<int>(*exponent);
  return number.scale >= 0 ? number : decimal_math::Round(number);
}

std::optional<Decimal> RoundedToDigits(double value, int digits) {
  constexpr int kFractionBits = 52;
  constexpr int kMostScale = 22;  // whose power of ten, times a mantissa, fits 127 bits
  if (value == 0) return Decimal{};
  const auto bits = std::bit_cast<uint64_t>(std::abs(value));
  const int exponent = static_cast<int>(bits >> kFractionBits) - 1023;
  const __int128 mantissa = (bits & ((uint64_t{1} << kFractionBits) - 1)) | uint64_t{1}
                                                                                << kFractionBits;
  const int shift = kFractionBits - exponent;
  // 1233 / 4096 is the logarithm of 2, so this scale gives those digits or one more.
  int scale = digits - 1 - (exponent * 1233 >> 12);
  for (; scale >= 0 && scale <= kMostScale; --scale) {
    const __int128 exact = mantissa * PowerOfTen(scale);
    // Halves go to the even neighbour.
    auto rounded = static_cast<int64_t>(
        (exact + (__int128{1} << (shift - 1)) - 1 + (exact >> shift & 1)) >> shift);
    if (rounded >= PowerOfTen(digits)) continue;
    for (; scale >= 4 && rounded % 10000 == 0; scale -= 4) rounded /= 10000;
    for (; scale > 0 && rounded % 10 == 0; --scale) rounded /= 10;
    return Decimal{value < 0 ? -rounded : rounded, scale};
  }
  return std::nullopt;
}

std::string_view DecimalPrinter::operator()(Decimal number) {
  char* first = text_.end();
  unsigned __int128 rest = decimal_math::Absolute(number).value;
  for (int place = 0; rest != 0 || place <= number.scale; ++place) {
    if (place == number.scale && place > 0) *--first = '.';
    const unsigned __int128 tenth = rest >> 64 == 0 ? static_cast<uint64_t>(rest) / 10 : rest / 10;
    *--first = static_cast<char>('0' + (rest - tenth * 10));
    rest = tenth;
  }
  if (number.value < 0) *--first = '-';
  return {first, text_.end()};
}

}  // namespace columnar::number_text
