#include "ingest/records/visible_text.h"

#include <unicode/utf8.h>

#include <cstdint>
#include <cstring>

#include "ingest/records/ascii.h"
#include "ingest/records/refusal.h"

namespace columnar::ingest {
namespace {

constexpr std::string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

bool AreEightPlainBytes(const char* bytes) {
  uint64_t word;
  std::memcpy(&word, bytes, sizeof word);
  // Subtracting one sets the top bit of a zero byte.
  return ((word | (word - 0x0101010101010101)) & 0x8080808080808080) == 0;
}

}  // namespace

size_t StorableCharacter(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  const auto available = static_cast<int32_t>(std::min<size_t>(text.size(), U8_MAX_LENGTH));
  int32_t length = 0;
  UChar32 character;
  U8_NEXT(bytes, length, available, character);
  return character > 0 ? length : 0;
}

size_t StorablePrefix(std::string_view text) {
  size_t at = 0;
  while (at < text.size()) {
    const size_t length = at + 8 <= text.size() && AreEightPlainBytes(text.data() + at) ? 8
                          : static_cast<signed char>(text[at]) > 0
                              ? 1
                              : StorableCharacter(text.substr(at));
    if (length == 0) break;
    at += length;
  }
  return at;
}

void AppendEscapedByte(std::string& out, char byte) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  const auto value = static_cast<uint8_t>(byte);
  out.append({'\\', 'x', kDigits[value >> 4], kDigits[value & 15]});
}

void AppendVisible(std::string& out, std::string_view text) {
  while (true) {
    const size_t plain = StorablePrefix(text);
    out.append(text, 0, plain);
    if (plain == text.size()) return;
    AppendEscapedByte(out, text[plain]);
    text.remove_prefix(plain + 1);
  }
}

std::string Visible(std::string_view text) {
  std::string out;
  AppendVisible(out, text);
  return out;
}

std::string Quoted(std::string_view text) {
  constexpr size_t kLongest = 80;
  std::string out = "\"";
  for (const char byte : Visible(text.substr(0, kLongest))) {
    if (static_cast<uint8_t>(byte) < ' ') {
      AppendEscapedByte(out, byte);
    } else {
      out += byte;
    }
  }
  return out + (text.size() > kLongest ? "...\"" : "\"");
}

std::string Hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string out(bytes.size() * 2, '0');
  for (size_t i = 0; i < bytes.size(); ++i) {
    out[2 * i] = kDigits[static_cast<uint8_t>(bytes[i]) >> 4];
    out[2 * i + 1] = kDigits[bytes[i] & 15];
  }
  return out;
}

std::string FromHex(std::string_view text) {
  std::string out;
  for (size_t i = 0; i < text.size(); i += 2) {
    const auto byte = ParseNumber<uint8_t>(text.substr(i, 2), 16);
    if (!byte || text.size() % 2 != 0) throw BadRecord(Quoted(text) + " is not hexadecimal");
    out += static_cast<char>(*byte);
  }
  return out;
}

std::string Base64(std::string_view bytes) {
  std::string out;
  uint32_t bits = 0;
  int count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<uint8_t>(byte);
    for (count += 8; count >= 6; count -= 6) out += kBase64Digits[bits >> (count - 6) & 63];
  }
  if (count > 0) out += kBase64Digits[bits << (6 - count) & 63];
  return out.append((4 - out.size() % 4) % 4, '=');
}

std::string FromBase64(std::string_view text) {
  std::string out;
  uint32_t bits = 0;
  int count = 0;
  for (const char digit : text.substr(0, text.find_last_not_of('=') + 1)) {
    // Protobuf's JSON also allows the alphabet for URLs.
    const size_t value = kBase64Digits.find(digit == '-' ? '+' : digit == '_' ? '/' : digit);
    if (value == std::string_view::npos) throw BadRecord(Quoted(text) + " is not base64");
    bits = bits << 6 | static_cast<uint32_t>(value);
    count += 6;
    if (count >= 8) out += static_cast<char>(bits >> (count -= 8));
  }
  return out;
}

}  // namespace columnar::ingest
