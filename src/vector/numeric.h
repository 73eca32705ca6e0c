#pragma once

// PostgreSQL's numeric (see its utils/adt/numeric.c) as a Column holds it, without a varlena
// header.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/byte_reader.h"
#include "base/column.h"

namespace columnar {

inline constexpr int kNumericBase = 10000;

struct NumericView {
  // In sort order.
  enum class Class : uint8_t { kMinusInfinity, kFinite, kInfinity, kNaN };

  Class type = Class::kFinite;
  bool is_negative = false;
  int weight = 0;                // the first digit counts kNumericBase to this power
  int scale = 0;                 // decimals shown
  std::string_view digit_bytes;  // no digit at either end is zero

  // Raises kDataCorrupted if there is no header.
  explicit NumericView(std::string_view bytes);

  int digits() const { return static_cast<int>(digit_bytes.size() / sizeof(uint16_t)); }
  uint16_t digit(int place) const {
    return LoadUnaligned<uint16_t>(digit_bytes.data() + place * sizeof(uint16_t));
  }
};

// value / 10^scale, shown with `scale` decimals.
struct Decimal {
  static constexpr int kMaxDigits = 36;  // of what ToDecimal gives, so that a hundred can be added

  __int128 value = 0;
  int scale = 0;
};

// 10^exponent, up to 38.
__int128 PowerOfTen(int exponent);

// Nothing for NaN, an infinity, or more than Decimal::kMaxDigits digits or decimals.
std::optional<Decimal> ToDecimal(const NumericView& number);

// These append the bytes that PostgreSQL would make to a flat column.
void AppendDecimal(Decimal number, Column& out);
void AppendSpecialNumeric(NumericView::Class type, Column& out);
// Zeros at either end of `digits` are dropped. Raises PostgreSQL's error if the weight is too
// great.
void AppendNumeric(bool is_negative, int weight, int scale, std::span<const uint16_t> digits,
                   Column& out);

}  // namespace columnar
