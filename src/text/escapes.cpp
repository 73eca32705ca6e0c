#include "text/escapes.h"

#include <unicode/utf16.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "base/byte_writer.h"
#include "text/cancel_pacer.h"
#include "text/characters.h"

namespace columnar {
namespace {

constexpr char kEscapeCharacter = '\x1B';

// A number of exactly `digits` digits, which it steps over.
std::optional<uint32_t> TakeEscapedNumber(std::string_view& text, size_t digits, int base) {
  uint32_t number = 0;
  if (digits == 0 || text.size() < digits ||
      std::from_chars(text.data(), text.data() + digits, number, base).ptr !=
          text.data() + digits) {
    return std::nullopt;
  }
  text.remove_prefix(digits);
  return number;
}

bool TakeEscapeText(std::string_view& text, std::string_view expected) {
  if (!text.starts_with(expected)) return false;
  text.remove_prefix(expected.size());
  return true;
}

bool TakeBackslashes(std::string_view& text) {
  const size_t count = std::min(text.find_first_not_of('\\'), text.size());
  text.remove_prefix(count);
  return count > 0;
}

std::optional<uint32_t> TakePercentByte(std::string_view& text) {
  if (!TakeEscapeText(text, "%")) return std::nullopt;
  const std::optional<uint32_t> byte = TakeEscapedNumber(text, 2, 16);
  return byte == '%' ? TakeEscapedNumber(text, 2, 16).value_or('%') : byte;
}

std::optional<uint32_t> TakeBackslashByte(std::string_view& text) {
  if (!TakeBackslashes(text)) {
    // syslog escapes only control characters, and #101 is likelier to be a number.
    const auto byte = TakeEscapeText(text, "#") ? TakeEscapedNumber(text, 3, 8) : std::nullopt;
    return byte < ' ' ? byte : std::nullopt;
  }
  const auto byte =
      TakeEscapeText(text, "x") ? TakeEscapedNumber(text, 2, 16) : TakeEscapedNumber(text, 3, 8);
  return byte <= UINT8_MAX ? byte : std::nullopt;
}

// A byte that starts no character, such as a quote of another encoding, parts words.
template <auto kTakeByte>
std::optional<char32_t> TakeEscapedBytes(std::string_view& text) {
  std::array<char, 4> bytes{};
  std::optional<std::string_view> after_first;
  for (size_t count = 0; count < bytes.size();) {
    const std::optional<uint32_t> byte = kTakeByte(text);
    if (!byte) break;
    if (count == 0) after_first = text;
    bytes[count++] = static_cast<char>(*byte);
    size_t at = 0;
    const char32_t character = NextCharacter({bytes.data(), count}, at);
    if (at < count) break;
    if (character != kReplacementCharacter) return character;
  }
  if (!after_first) return std::nullopt;
  text = *after_first;
  return ' ';
}

// \u00fc, \U000000fc, \u{fc} or %u00fc
std::optional<char32_t> TakeUnicodeUnit(std::string_view& text) {
  if (TakeEscapeText(text, "%u")) return TakeEscapedNumber(text, 4, 16);
  if (!TakeBackslashes(text)) return std::nullopt;
  if (TakeEscapeText(text, "U")) return TakeEscapedNumber(text, 8, 16);
  if (!TakeEscapeText(text, "u")) return std::nullopt;
  if (!TakeEscapeText(text, "{")) return TakeEscapedNumber(text, 4, 16);
  const std::optional<uint32_t> number = TakeEscapedNumber(text, text.substr(0, 7).find('}'), 16);
  return TakeEscapeText(text, "}") ? number : std::nullopt;
}

std::optional<char32_t> TakeUnicodeEscape(std::string_view& text) {
  const std::optional<char32_t> first = TakeUnicodeUnit(text);
  if (!first || *first > U'\U0010FFFF') return std::nullopt;
  if (!U_IS_SURROGATE(*first)) return first;
  std::string_view rest = text;
  const char32_t second = TakeUnicodeUnit(rest).value_or(0);
  if (!U16_IS_LEAD(*first) || !U16_IS_TRAIL(second)) return ' ';
  text = rest;
  return U16_GET_SUPPLEMENTARY(*first, second);
}

std::optional<char32_t> TakePercentEscape(std::string_view& text) {
  return text.starts_with("%u") ? TakeUnicodeEscape(text) : TakeEscapedBytes<TakePercentByte>(text);
}

std::optional<char32_t> TakeBackslashEscape(std::string_view& text) {
  std::string_view rest = text;
  if (TakeBackslashes(rest) && !rest.empty()) {
    const bool starts_colour = rest.starts_with("e[") || rest.starts_with("E[");
    const bool is_zero = rest[0] == '0' && (rest.size() == 1 || !IsAsciiDigit(rest[1]));
    if (starts_colour || is_zero ||
        std::string_view("nrtfvb").find(rest[0]) != std::string_view::npos) {
      text = rest.substr(1);
      return starts_colour ? kEscapeCharacter : ' ';
    }
    if (rest[0] == 'u' || rest[0] == 'U') return TakeUnicodeEscape(text);
  }
  return TakeEscapedBytes<TakeBackslashByte>(text);
}

// [31m and its like, whose ESC a console has dropped; but not [5ms] or [10min].
bool TakeBareColour(std::string_view& text) {
  // MayHaveOtherReadings looks no further.
  if (text.size() < 4 || text.substr(0, 4).find_first_of("m;", 2) == std::string_view::npos)
    return false;
  const size_t last = text.find_first_not_of("0123456789;", 1);
  if (last == 1 || last == std::string_view::npos || text[last] != 'm') return false;
  text.remove_prefix(last + 1);
  const std::string_view rest(
      text.begin(), std::find_if_not(text.begin(), text.begin() + std::min<size_t>(text.size(), 3),
                                     IsAsciiLetter));
  return rest != "s" && rest != "in" && !text.starts_with(']');
}

// ESC [ 1;31 m and its like, with ESC also written ^[, and ESC ( B, which resets the font.
bool TakeControlSequence(std::string_view& text) {
  if (text.starts_with('[')) return TakeBareColour(text);
  if (!TakeEscapeText(text, {&kEscapeCharacter, 1}) && !TakeEscapeText(text, "^[")) return false;
  if (TakeEscapeText(text, "(B")) return true;
  if (!TakeEscapeText(text, "[")) return false;
  const size_t last = text.find_first_not_of("0123456789;:?");
  if (last == std::string_view::npos || !IsAsciiLetter(text[last])) return false;
  text.remove_prefix(last + 1);
  return true;
}

// `replace` is tried at each of `starts`. If it steps over an escape it writes what that stands
// for.
template <char... kStarts, typename Replace>
bool ReplaceEscapes(std::string_view text, Buffer<char>& out, Replace replace) {
  bool replaced = false;
  size_t copied = 0;
  CancelPacer pacer;
  for (size_t at = 0; at < text.size();) {
    pacer.Step();
    const char first = text[at];
    if (((first != kStarts) && ...)) {
      ++at;
      continue;
    }
    ByteWriter(out).Bytes(text.substr(copied, at - copied));
    copied = at;
    if (std::string_view rest = text.substr(at); replace(rest)) {
      replaced = true;
      at = copied = text.size() - rest.size();
    } else {
      // Trying again at each of a run of backslashes would take quadratic time.
      at = first == '\\' ? text.find_first_not_of(first, at) : at + 1;
    }
  }
  if (replaced) ByteWriter(out).Bytes(text.substr(copied));
  return replaced;
}

bool AppendDecoded(std::optional<char32_t> character, Buffer<char>& out) {
  if (character) ByteWriter(out).Bytes(Utf8Character(*character == 0 ? ' ' : *character).view());
  return character.has_value();
}

}  // namespace

bool DecodePercentEscapes(std::string_view text, Buffer<char>& out) {
  return ReplaceEscapes<'%'>(text, out, [&](std::string_view& rest) {
    return AppendDecoded(TakePercentEscape(rest), out);
  });
}

bool DecodeBackslashEscapes(std::string_view text, Buffer<char>& out) {
  return ReplaceEscapes<'\\', '#'>(text, out, [&](std::string_view& rest) {
    return AppendDecoded(TakeBackslashEscape(rest), out);
  });
}

bool RemoveColours(std::string_view text, Buffer<char>& out) {
  return ReplaceEscapes<kEscapeCharacter, '^', '['>(text, out, TakeControlSequence);
}

bool SplitAtColours(std::string_view text, Buffer<char>& out) {
  const auto may_be_in_word = [](char c) { return IsAsciiAlphanumeric(c) || (c & 0x80) != 0; };
  bool parts_words = false;
  ReplaceEscapes<kEscapeCharacter, '^', '['>(text, out, [&](std::string_view& rest) {
    if (!TakeControlSequence(rest)) return false;
    if (!out.empty() && may_be_in_word(out.back()) && !rest.empty() && may_be_in_word(rest[0])) {
      parts_words = true;
      out.push_back(' ');
    }
    return true;
  });
  return parts_words;
}

}  // namespace columnar
