#include "parse/number_text.h"

namespace columnar {
namespace {

// Returns how many digits it has added to `value`, or 0 if that overflows.
int ReadDigitRun(const char*& at, const char* end, int64_t& value) {
  const char* start = at;
  for (; at < end && IsAsciiDigit(*at); ++at) {
    if (__builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, *at - '0', &value)) {
      return 0;
    }
  }
  return static_cast<int>(at - start);
}

}  // namespace

std::optional<jsonb::Decimal> ReadDecimal(const char*& at, const char* end) {
  const auto take = [&](char byte) { return at < end && *at == byte && (++at, true); };
  const bool is_negative = take('-');
  int64_t digits = 0;
  if (!take('0') && ReadDigitRun(at, end, digits) == 0) return std::nullopt;
  int64_t scale = 0;
  if (take('.')) {
    scale = ReadDigitRun(at, end, digits);
    if (scale == 0) return std::nullopt;
  }
  if (take('e') || take('E')) {
    const bool shrinks = !take('+') && take('-');
    int64_t exponent = 0;
    if (ReadDigitRun(at, end, exponent) == 0 || exponent > jsonb::kMaxDecimalScale) {
      return std::nullopt;
    }
    scale += shrinks ? exponent : -exponent;
  }
  for (; scale < 0; ++scale) {
    if (__builtin_mul_overflow(digits, 10, &digits)) return std::nullopt;
  }
  if (scale > jsonb::kMaxDecimalScale) return std::nullopt;
  return jsonb::Decimal{is_negative ? -digits : digits, static_cast<int>(scale)};
}

}  // namespace columnar
