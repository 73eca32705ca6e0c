#include "vector/kernels/number_text.h"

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
