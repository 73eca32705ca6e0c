#include "parse/value_parser.h"

#include <bit>
#include <charconv>
#include <cmath>

#include "parse/big_endian.h"
#include "parse/byte_marks.h"
#include "parse/number_text.h"
#include "parse/time_text.h"

namespace columnar {
namespace {

constexpr size_t kUuidBytes = 16;
constexpr int kMicrosecondDecimals = 6;
// Years 1 to 9999, well inside what PostgreSQL allows.
constexpr int64_t kLeastUsualDay = -730119;
constexpr int64_t kGreatestUsualDay = 2921939;
constexpr int64_t kMicrosecondsInDay = 86400000000;

template <typename Number>
bool ReadWhole(std::string_view text, Number& value) {
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  return problem == std::errc() && end == text.data() + text.size();
}

template <typename Integer>
bool AppendIntegerText(std::string_view text, Column& out) {
  Integer value = 0;
  if (!ReadWhole(text, value)) return false;
  out.AppendInteger(value);
  return true;
}

template <typename Float>
bool AppendFloatText(std::string_view text, Column& out) {
  Float value = 0;
  if (!ReadWhole(text, value) || (!std::isnormal(value) && value != 0)) return false;
  out.AppendFloat(value);
  return true;
}

bool AppendBoolText(std::string_view text, Column& out) {
  const bool is_true = text == "t" || text == "true" || text == "1";
  if (!is_true && text != "f" && text != "false" && text != "0") return false;
  out.AppendInteger(is_true ? 1 : 0);
  return true;
}

bool AppendNumericText(const FieldSpec& field, std::string_view text, Column& out) {
  const char* at = text.data();
  std::optional<jsonb::Decimal> number = ReadDecimal(at, text.data() + text.size());
  if (!number || at != text.data() + text.size()) return false;
  if (field.precision && field.scale) {
    if (number->scale > *field.scale || *field.scale > jsonb::kMaxDecimalScale) return false;
    for (; number->scale < *field.scale; ++number->scale) {
      if (__builtin_mul_overflow(number->digits, 10, &number->digits)) return false;
    }
    int digits = 0;
    for (int64_t rest = number->digits; rest != 0; rest /= 10) ++digits;
    if (digits > *field.precision) return false;
  }
  char bytes[jsonb::kMaxNumberBytes];
  constexpr size_t kVarlenaHeaderBytes = 4;
  out.AppendBytes({bytes + kVarlenaHeaderBytes, bytes + jsonb::WriteDecimal(*number, bytes)});
  return true;
}

bool DecodeHexPairs(std::string_view text, char* out) {
  for (size_t at = 0; at + 1 < text.size(); at += 2) {
    const int high = HexDigitValue(text[at]);
    const int low = HexDigitValue(text[at + 1]);
    if (high < 0 || low < 0) return false;
    *out++ = static_cast<char>(high << 4 | low);
  }
  return text.size() % 2 == 0;
}

bool AppendUuidText(std::string_view text, Column& out) {
  char bytes[kUuidBytes];
  const bool has_dashes = text.size() == 2 * kUuidBytes + 4;
  if (!has_dashes && text.size() != 2 * kUuidBytes) return false;
  char* next = bytes;
  for (const size_t digits : {8, 4, 4, 4, 12}) {
    if (has_dashes && next != bytes) {
      if (text[0] != '-') return false;
      text.remove_prefix(1);
    }
    if (!DecodeHexPairs(text.substr(0, digits), next)) return false;
    text.remove_prefix(digits);
    next += digits / 2;
  }
  out.AppendBytes({bytes, kUuidBytes});
  return true;
}

template <typename Integer>
bool AppendIntegerBytes(std::string_view bytes, Column& out, int64_t least = INT64_MIN,
                        int64_t greatest = INT64_MAX) {
  if (bytes.size() != sizeof(Integer)) return false;
  const auto value = LoadBigEndian<Integer>(bytes.data());
  if (value < least || value > greatest) return false;
  out.AppendInteger(value);
  return true;
}

template <typename Float, typename Bits>
bool AppendFloatBytes(std::string_view bytes, Column& out) {
  if (bytes.size() != sizeof(Float)) return false;
  out.AppendFloat(std::bit_cast<Float>(LoadBigEndian<Bits>(bytes.data())));
  return true;
}

}  // namespace

bool ValueParser::AppendTime(const FieldSpec& field, std::string_view text, Column& out) const {
  const std::optional<ParsedTime> time = ParseTime(text);
  if (!time) return false;
  if (field.scale && *field.scale < std::min(time->decimals, kMicrosecondDecimals)) return false;
  std::optional<int32_t> seconds_east = 0;
  if (field.type == FieldType::kTimestampTz) {
    seconds_east = time->seconds_east ? time->seconds_east : format_.seconds_east;
  }
  if (!seconds_east) return false;
  out.AppendInteger(time->local_microseconds - *seconds_east * int64_t{1000000});
  return true;
}

bool ValueParser::AppendBytea(std::string_view text, Column& out) {
  scratch_.resize(text.size() / 2);
  if (!text.starts_with("\\x") || !DecodeHexPairs(text.substr(2), scratch_.data())) return false;
  out.AppendBytes({scratch_.data(), scratch_.size() - 1});
  return true;
}

bool ValueParser::AppendJsonb(std::string_view text, Column& out) {
  if (!json_.Parse(text)) return false;
  out.AppendBytes({});
  json_.Write(out.bytes);
  out.offsets.back() = out.bytes.size();
  return true;
}

bool ValueParser::AppendText(const FieldSpec& field, std::string_view text, Column& out) {
  switch (field.type) {
    case FieldType::kOther:
      return false;
    case FieldType::kBool:
      return AppendBoolText(text, out);
    case FieldType::kInt16:
      return AppendIntegerText<int16_t>(text, out);
    case FieldType::kInt32:
      return AppendIntegerText<int32_t>(text, out);
    case FieldType::kInt64:
      return AppendIntegerText<int64_t>(text, out);
    case FieldType::kFloat32:
      return AppendFloatText<float>(text, out);
    case FieldType::kFloat64:
      return AppendFloatText<double>(text, out);
    case FieldType::kNumeric:
      return AppendNumericText(field, text, out);
    case FieldType::kDate: {
      const std::optional<int32_t> days = ParseDate(text);
      if (days) out.AppendInteger(*days);
      return days.has_value();
    }
    case FieldType::kTimestamp:
    case FieldType::kTimestampTz:
      return AppendTime(field, text, out);
    case FieldType::kText:
      // No more bytes than that are no more characters either.
      if (field.precision && text.size() > static_cast<size_t>(*field.precision)) return false;
      break;
    case FieldType::kBytea:
      return AppendBytea(text, out);
    case FieldType::kUuid:
      return AppendUuidText(text, out);
    case FieldType::kJson:
      if (!json_.Parse(text)) return false;
      break;
    case FieldType::kJsonb:
      return AppendJsonb(text, out);
  }
  out.AppendBytes(text);
  return true;
}

bool ValueParser::AppendBinary(const FieldSpec& field, std::string_view bytes, Column& out) {
  switch (field.type) {
    case FieldType::kOther:
    case FieldType::kNumeric:
      return false;
    case FieldType::kBool:
      return AppendIntegerBytes<int8_t>(bytes, out, 0, 1);
    case FieldType::kInt16:
      return AppendIntegerBytes<int16_t>(bytes, out);
    case FieldType::kInt32:
      return AppendIntegerBytes<int32_t>(bytes, out);
    case FieldType::kInt64:
      return AppendIntegerBytes<int64_t>(bytes, out);
    case FieldType::kFloat32:
      return AppendFloatBytes<float, int32_t>(bytes, out);
    case FieldType::kFloat64:
      return AppendFloatBytes<double, int64_t>(bytes, out);
    case FieldType::kDate:
      return AppendIntegerBytes<int32_t>(bytes, out, kLeastUsualDay, kGreatestUsualDay);
    case FieldType::kTimestamp:
    case FieldType::kTimestampTz:
      return field.scale.value_or(kMicrosecondDecimals) >= kMicrosecondDecimals &&
             AppendIntegerBytes<int64_t>(bytes, out, kLeastUsualDay * kMicrosecondsInDay,
                                         kGreatestUsualDay * kMicrosecondsInDay);
    case FieldType::kUuid:
      if (bytes.size() != kUuidBytes) return false;
      [[fallthrough]];
    case FieldType::kBytea:
      out.AppendBytes(bytes);
      return true;
    case FieldType::kJsonb:
      // Its text follows a version number.
      if (!bytes.starts_with('\1')) return false;
      bytes.remove_prefix(1);
      break;
    case FieldType::kText:
    case FieldType::kJson:
      break;
  }
  return ValidTextBytes(bytes, format_.allows_utf8) == bytes.size() &&
         AppendText(field, bytes, out);
}

}  // namespace columnar
