#pragma once

// PostgreSQL's numeric (see its utils/adt/numeric.c) as a Column holds it, without a varlena
// header.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/byte_reader.h"
#include "base/column.h"

namespace columnar {

inline constexpr int kNumericBase = 10000;

namespace numeric_format {

inline constexpr uint16_t kNumericFormMask = 0xC000;
inline constexpr uint16_t kLongNegative = 0x4000;
inline constexpr uint16_t kLongScaleMask = 0x3FFF;
inline constexpr uint16_t kShortForm = 0x8000;
inline constexpr uint16_t kShortNegative = 0x2000;
inline constexpr int kShortScaleShift = 7;
inline constexpr int kShortScaleMask = 0x3F;
inline constexpr int kShortWeightMask = 0x7F;  // two's complement
inline constexpr uint16_t kNaNHeader = 0xC000;
inline constexpr uint16_t kInfinityHeader = 0xD000;
inline constexpr uint16_t kMinusInfinityHeader = 0xF000;

inline constexpr auto kPowersOfTen = [] {
  std::array<__int128, 39> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

}  // namespace numeric_format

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

inline NumericView::NumericView(std::string_view bytes) {
  using namespace numeric_format;
  CheckIntact(bytes.size() >= sizeof(uint16_t), "A numeric has no header.");
  const auto header = LoadUnaligned<uint16_t>(bytes.data());
  if ((header & kNumericFormMask) == kShortForm) {
    is_negative = (header & kShortNegative) != 0;
    scale = header >> kShortScaleShift & kShortScaleMask;
    weight = (header & (kShortWeightMask >> 1)) - (header & ((kShortWeightMask >> 1) + 1));
    digit_bytes = bytes.substr(sizeof header);
  } else if ((header & kNumericFormMask) == kNumericFormMask) {
    type = header == kInfinityHeader        ? Class::kInfinity
           : header == kMinusInfinityHeader ? Class::kMinusInfinity
                                            : Class::kNaN;
  } else {
    CheckIntact(bytes.size() >= 2 * sizeof header, "A numeric has no weight.");
    is_negative = (header & kLongNegative) != 0;
    scale = header & kLongScaleMask;
    weight = LoadUnaligned<int16_t>(bytes.data() + sizeof header);
    digit_bytes = bytes.substr(2 * sizeof header);
  }
}

// value / 10^scale, shown with `scale` decimals.
struct Decimal {
  static constexpr int kMaxDigits = 36;  // of what ToDecimal gives, so that a hundred can be added

  __int128 value = 0;
  int scale = 0;
};

// 10^exponent, up to 38.
inline __int128 PowerOfTen(int exponent) { return numeric_format::kPowersOfTen[exponent]; }

// Whether it has no more digits or decimals than ToDecimal gives.
inline bool IsComputable(Decimal number) {
  constexpr __int128 kLimit = numeric_format::kPowersOfTen[Decimal::kMaxDigits];
  return number.scale <= Decimal::kMaxDigits &&
         static_cast<unsigned __int128>(number.value) + (kLimit - 1) < 2 * kLimit - 1;
}

// Nothing for NaN, an infinity, or more than Decimal::kMaxDigits digits or decimals.
inline std::optional<Decimal> ToDecimal(const NumericView& number) {
  if (number.type != NumericView::Class::kFinite || number.scale > Decimal::kMaxDigits ||
      (number.weight + 1) * 4 + number.scale > Decimal::kMaxDigits) {
    return std::nullopt;
  }
  const int digits = number.digits();
  if (digits == 0) return Decimal{0, number.scale};
  // The last digit may have zeros past the scale.
  const int shift = number.scale + 4 * (number.weight + 1 - digits);
  if (shift <= -4) return std::nullopt;
  __int128 value = 0;
  for (int place = 0; place + 1 < digits; ++place)
    value = value * kNumericBase + number.digit(place);
  const int last = number.digit(digits - 1);
  if (shift >= 0) {
    value = (value * kNumericBase + last) * PowerOfTen(shift);
  } else {
    value = value * PowerOfTen(4 + shift) + last / static_cast<int>(PowerOfTen(-shift));
  }
  return Decimal{number.is_negative ? -value : value, number.scale};
}

// These append the bytes that PostgreSQL would make to a flat column.
void AppendDecimal(__int128 value, int scale, Column& out);
inline void AppendDecimal(Decimal number, Column& out) {
  AppendDecimal(number.value, number.scale, out);
}
// Raises an error if squares of that scale have lost decimals, so that no variance can be exact.
void CheckScaleOfSquares(int scale);
void AppendSpecialNumeric(NumericView::Class type, Column& out);
// Zeros at either end of `digits` are dropped. Raises PostgreSQL's error if the weight is too
// great.
void AppendNumeric(bool is_negative, int weight, int scale, std::span<const uint16_t> digits,
                   Column& out);

}  // namespace columnar
