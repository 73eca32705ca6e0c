#include "encoding/hex_strings.h"

#include <algorithm>
#include <optional>

#include "encoding/compressed_frame.h"
#include "encoding/integers.h"
#include "encoding/plain_strings.h"
#include "encoding/simd_kernels.h"
#include "encoding/subset.h"

namespace columnar {
namespace {

constexpr size_t kMinHexDigits = 8;
constexpr size_t kMaxHexDigits = 128;
constexpr size_t kUuidDigits = 32;
constexpr size_t kUuidLength = 36;
constexpr uint32_t kHexSample = 8;

constexpr uint8_t kUpperCaseFlag = 1;
constexpr uint8_t kUuidFlag = 2;

struct HexForm {
  size_t bytes = 0;
  uint8_t flags = 0;

  bool uuid() const { return (flags & kUuidFlag) != 0; }
  char ten() const { return (flags & kUpperCaseFlag) != 0 ? 'A' : 'a'; }
  size_t length() const { return uuid() ? kUuidLength : 2 * bytes; }
};

// Copies the digits of a string that has the form's length and dashes.
bool TakeDigits(std::string_view value, HexForm form, char* digits) {
  if (value.size() != form.length()) return false;
  const char* text = value.data();
  if (!form.uuid()) {
    std::memcpy(digits, text, value.size());
    return true;
  }
  std::memcpy(digits, text, 8);
  std::memcpy(digits + 8, text + 9, 4);
  std::memcpy(digits + 12, text + 14, 4);
  std::memcpy(digits + 16, text + 19, 4);
  std::memcpy(digits + 20, text + 24, 12);
  return text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-';
}

void FormatUuid(const char* digits, char* text) {
  std::memcpy(text, digits, 8);
  std::memcpy(text + 9, digits + 8, 4);
  std::memcpy(text + 14, digits + 12, 4);
  std::memcpy(text + 19, digits + 16, 4);
  std::memcpy(text + 24, digits + 20, 12);
  text[8] = text[13] = text[18] = text[23] = '-';
}

bool ParseOne(std::string_view value, HexForm form, char* binary) {
  char digits[kMaxHexDigits];
  return TakeDigits(value, form, digits) && ParseHexDigits(digits, form.bytes, form.ten(), binary);
}

std::optional<HexForm> FormOf(std::string_view value) {
  if (value.size() < kMinHexDigits || value.size() > kMaxHexDigits) return std::nullopt;
  HexForm form{value.size() / 2, 0};
  if (value.size() == kUuidLength && value[8] == '-') form = {kUuidDigits / 2, kUuidFlag};
  if (value.find_first_of("ABCDEF") != std::string_view::npos) form.flags |= kUpperCaseFlag;
  return form;
}

// The form that most of a sample has.
std::optional<HexForm> ChooseHexForm(StringList values) {
  const auto sample = [&](uint32_t i) { return values[i * values.size() / kHexSample]; };
  for (const uint32_t candidate : {kHexSample / 2, kHexSample - 1}) {
    const std::optional<HexForm> form = FormOf(sample(candidate));
    if (!form) continue;
    char binary[kMaxHexDigits / 2];
    uint32_t matches = 0;
    for (uint32_t i = 0; i < kHexSample; ++i) matches += ParseOne(sample(i), *form, binary) ? 1 : 0;
    if (matches > kHexSample / 2) return form;
  }
  return std::nullopt;
}

// The usual case, in which all the digits can be parsed at once.
bool ParseAll(StringList values, HexForm form, Buffer<char>& binary) {
  for (uint32_t i = 0; i < values.size(); ++i) {
    if (values[i].size() != form.length()) return false;
  }
  if (!form.uuid()) {
    return ParseHexDigits(values.Joined().data(), binary.size(), form.ten(), binary.data());
  }
  Buffer<char> digits(values.size() * kUuidDigits);
  for (uint32_t i = 0; i < values.size(); ++i) {
    if (!TakeDigits(values[i], form, &digits[i * kUuidDigits])) return false;
  }
  return ParseHexDigits(digits.data(), binary.size(), form.ten(), binary.data());
}

void FormatAll(std::string_view binary, HexForm form, Column& out) {
  const size_t count = binary.size() / form.bytes;
  const size_t length = form.length();
  out.bytes.resize(count * length);
  if (form.uuid()) {
    Buffer<char> digits(count * kUuidDigits);
    FormatHexDigits(binary.data(), binary.size(), form.ten(), digits.data());
    for (size_t i = 0; i < count; ++i) FormatUuid(&digits[i * kUuidDigits], &out.bytes[i * length]);
  } else {
    FormatHexDigits(binary.data(), binary.size(), form.ten(), out.bytes.data());
  }
  out.offsets.resize(count + 1);
  uint32_t* offsets = out.offsets.data();
  for (size_t i = 0; i <= count; ++i) offsets[i] = i * length;
}

void DecodeIds(ByteReader& in, uint32_t count, HexForm form, Wanted wanted, Column& out) {
  Buffer<char> scratch;
  const std::string_view binary = CompressedFrame(in).View(count * form.bytes, scratch);
  if (wanted.all()) return FormatAll(binary, form, out);
  Buffer<char> kept;
  for (const uint16_t position : wanted.positions()) {
    kept.append(&binary[position * form.bytes], form.bytes);
  }
  FormatAll(ViewOf(kept), form, out);
}

}  // namespace

bool TryEncodeHex(StringList values, Encoder& out) {
  const std::optional<HexForm> form = ChooseHexForm(values);
  if (!form) return false;
  Buffer<char> binary(values.size() * form->bytes);
  Buffer<uint8_t> is_other;
  Column others;
  if (!ParseAll(values, *form, binary)) {
    size_t parsed = 0;
    for (uint32_t i = 0; i < values.size(); ++i) {
      const bool is_id = ParseOne(values[i], *form, &binary[parsed]);
      is_other.push_back(is_id ? 0 : 1);
      if (is_id) {
        parsed += form->bytes;
      } else {
        others.AppendBytes(values[i]);
      }
    }
    if (others.rows > values.size() / 2) return false;
    binary.resize(parsed);
  }
  out.Begin(Encoding::kHex);
  out.Byte(form->bytes);
  out.Byte(form->flags);
  out.Varint(others.rows);
  if (others.rows > 0) {
    EncodeIntegers(is_other, out);
    EncodePlainStrings(StringList::EntriesOf(others), out);
  }
  WriteFrame(ViewOf(binary), out);
  return true;
}

bool HasOnlyUuids(ByteReader in, uint32_t count) {
  const HexForm form{in.VarintUpTo(kMaxHexDigits / 2), in.Byte()};
  return form.uuid() && in.VarintUpTo(count) == 0;
}

void DecodeHex(ByteReader& in, uint32_t count, Wanted wanted, Column& out) {
  const HexForm form{in.VarintUpTo(kMaxHexDigits / 2), in.Byte()};
  CheckIntact(form.bytes > 0 && (!form.uuid() || form.bytes == kUuidDigits / 2),
              "Hexadecimal strings have an impossible length.");
  const uint32_t other_count = in.VarintUpTo(count);
  if (other_count == 0) return DecodeIds(in, count, form, wanted, out);

  Buffer<uint8_t> is_other;
  DecodeIndexes(in, count, 2, is_other);
  const Subset other_subset(is_other, 1, wanted);
  const Subset id_subset(is_other, 0, wanted);
  CheckIntact(other_subset.count() == other_count, "Strings are miscounted.");
  Column parts[2];
  DecodeStrings(in, other_count, other_subset.wanted(), parts[1]);
  DecodeIds(in, id_subset.count(), form, id_subset.wanted(), parts[0]);
  in.CheckDecodedSize(parts[0].bytes.size() + parts[1].bytes.size());

  wanted.Keep(is_other);
  out.offsets.assign(1, 0);
  out.bytes.clear();
  uint32_t taken[2] = {0, 0};
  for (const uint8_t part : is_other) {
    ByteWriter(out.bytes).Bytes(parts[part].BytesOfEntry(taken[part]++));
    out.offsets.push_back(out.bytes.size());
  }
}

}  // namespace columnar
