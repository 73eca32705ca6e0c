#include "vector/numeric.h"

#include <array>

#include "base/assertion.h"
#include "base/error.h"

namespace columnar {
namespace {

constexpr uint16_t kNumericFormMask = 0xC000;
constexpr uint16_t kLongNegative = 0x4000;
constexpr uint16_t kLongScaleMask = 0x3FFF;
constexpr uint16_t kShortForm = 0x8000;
constexpr uint16_t kShortNegative = 0x2000;
constexpr int kShortScaleShift = 7;
constexpr int kShortScaleMask = 0x3F;
constexpr int kShortWeightMask = 0x7F;  // two's complement
constexpr uint16_t kNaNHeader = 0xC000;
constexpr uint16_t kInfinityHeader = 0xD000;
constexpr uint16_t kMinusInfinityHeader = 0xF000;

constexpr auto kPowersOfTen = [] {
  std::array<__int128, 39> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

}  // namespace

NumericView::NumericView(std::string_view bytes) {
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

__int128 PowerOfTen(int exponent) { return kPowersOfTen[exponent]; }

std::optional<Decimal> ToDecimal(const NumericView& number) {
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
    value = (value * kNumericBase + last) * kPowersOfTen[shift];
  } else {
    value = value * kPowersOfTen[4 + shift] + last / static_cast<int>(kPowersOfTen[-shift]);
  }
  return Decimal{number.is_negative ? -value : value, number.scale};
}

void AppendDecimal(Decimal number, Column& out) {
  COLUMNAR_ASSERT(number.scale >= 0);
  std::array<uint16_t, 12> digits;
  size_t first = digits.size();
  auto wide = static_cast<unsigned __int128>(number.value);
  if (number.value < 0) wide = -wide;
  if (const int odd = number.scale % 4; odd != 0) {
    const auto unit = static_cast<uint64_t>(kPowersOfTen[odd]);
    const unsigned __int128 rest =
        wide >> 64 == 0 ? static_cast<uint64_t>(wide) / unit : wide / unit;
    digits[--first] = static_cast<uint64_t>(wide - rest * unit) * (kNumericBase / unit);
    wide = rest;
  }
  for (; wide >> 64 != 0; wide /= kNumericBase) digits[--first] = wide % kNumericBase;
  for (auto narrow = static_cast<uint64_t>(wide); narrow != 0; narrow /= kNumericBase) {
    digits[--first] = narrow % kNumericBase;
  }
  const int weight = static_cast<int>(digits.size() - first) - (number.scale + 3) / 4 - 1;
  AppendNumeric(number.value < 0, weight, number.scale, std::span(digits).subspan(first), out);
}

void AppendSpecialNumeric(NumericView::Class type, Column& out) {
  const uint16_t header = type == NumericView::Class::kNaN        ? kNaNHeader
                          : type == NumericView::Class::kInfinity ? kInfinityHeader
                                                                  : kMinusInfinityHeader;
  out.AppendBytes({reinterpret_cast<const char*>(&header), sizeof header});
}

void AppendNumeric(bool is_negative, int weight, int scale, std::span<const uint16_t> digits,
                   Column& out) {
  for (; !digits.empty() && digits.front() == 0; --weight) digits = digits.subspan(1);
  while (!digits.empty() && digits.back() == 0) digits = digits.first(digits.size() - 1);
  if (digits.empty()) {
    is_negative = false;
    weight = 0;
  }
  if (weight != static_cast<int16_t>(weight) || scale > kLongScaleMask) {
    throw Error(sqlstate::kNumericValueOutOfRange, "value overflows numeric format");
  }
  std::array<uint16_t, 2> header = {
      static_cast<uint16_t>((is_negative ? kLongNegative : 0) | scale),
      static_cast<uint16_t>(weight)};
  const bool is_short = scale <= kShortScaleMask && weight <= kShortWeightMask / 2 &&
                        weight >= ~(kShortWeightMask / 2);
  if (is_short) {
    header[0] = kShortForm | (is_negative ? kShortNegative : 0) | scale << kShortScaleShift |
                (weight & kShortWeightMask);
  }
  out.AppendBytes({reinterpret_cast<const char*>(header.data()), is_short ? 2U : 4U});
  out.bytes.append(reinterpret_cast<const char*>(digits.data()), digits.size_bytes());
  out.offsets.back() = out.bytes.size();
}

}  // namespace columnar
