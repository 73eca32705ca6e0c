#include "vector/numeric.h"

#include <array>

#include "base/assertion.h"
#include "base/error.h"

namespace columnar {

using namespace numeric_format;

namespace {

uint16_t ShortHeader(bool is_negative, int weight, int scale) {
  return kShortForm | (is_negative ? kShortNegative : 0) | scale << kShortScaleShift |
         (weight & kShortWeightMask);
}

// Most values fit a word, and PostgreSQL's short form.
bool AppendShortDecimal(bool is_negative, uint64_t magnitude, int scale, Column& out) {
  if (scale > kShortScaleMask ||
      __builtin_mul_overflow(magnitude, static_cast<uint64_t>(kPowersOfTen[-scale & 3]),
                             &magnitude))
    return false;
  int weight = magnitude == 0 ? 0 : -(scale + 3) / 4 - 1;
  for (; magnitude != 0 && magnitude % kNumericBase == 0; magnitude /= kNumericBase) ++weight;
  unsigned __int128 words = 0;
  size_t size = sizeof(uint16_t);
  for (; magnitude != 0; magnitude /= kNumericBase, ++weight, size += sizeof(uint16_t))
    words = words << 16 | magnitude % kNumericBase;
  const uint64_t low = static_cast<uint64_t>(words) << 16 | ShortHeader(is_negative, weight, scale);
  const auto high = static_cast<uint64_t>(words >> 48);
  out.AppendBytes({});
  const size_t known = out.bytes.size();
  out.bytes.resize(known + sizeof words);
  std::memcpy(&out.bytes[known], &low, sizeof low);
  std::memcpy(&out.bytes[known + sizeof low], &high, sizeof high);
  out.bytes.resize(known + size);
  out.offsets.back() = known + size;
  return true;
}

}  // namespace

void AppendDecimal(__int128 value, int scale, Column& out) {
  COLUMNAR_ASSERT(scale >= 0);
  std::array<uint16_t, 12> digits;
  size_t first = digits.size();
  auto wide = static_cast<unsigned __int128>(value);
  if (value < 0) wide = -wide;
  if (wide >> 64 == 0 && AppendShortDecimal(value < 0, wide, scale, out)) return;
  if (const int odd = scale % 4; odd != 0) {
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
  const int weight = static_cast<int>(digits.size() - first) - (scale + 3) / 4 - 1;
  AppendNumeric(value < 0, weight, scale, std::span(digits).subspan(first), out);
}

void CheckScaleOfSquares(int scale) {
  if (scale < kLongScaleMask) return;
  throw Error(sqlstate::kNumericValueOutOfRange,
              Format("cannot take the variance of numbers with over %d decimals", scale / 2))
      .Hint("Round them first.");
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
  if (is_short) header[0] = ShortHeader(is_negative, weight, scale);
  out.AppendBytes({reinterpret_cast<const char*>(header.data()), is_short ? 2U : 4U});
  out.bytes.append(reinterpret_cast<const char*>(digits.data()), digits.size_bytes());
  out.offsets.back() = out.bytes.size();
}

}  // namespace columnar
