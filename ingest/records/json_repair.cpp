#include "ingest/records/json_repair.h"

#include <unicode/utf16.h>

#include <algorithm>
#include <cstdint>

#include "ingest/records/ascii.h"
#include "ingest/records/json_writer.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {
namespace {

constexpr size_t kUnitEscapeBytes = 6;

std::optional<uint16_t> EscapedUnit(std::string_view text) {
  if (text.size() < kUnitEscapeBytes || !text.starts_with("\\u")) return {};
  return ParseNumber<uint16_t>(text.substr(2, 4), 16);
}

// The length of the escape at the start of the text, or 0 if it stands for no character.
size_t ValidEscape(std::string_view text) {
  if (const auto unit = EscapedUnit(text)) {
    if (!U16_IS_SURROGATE(*unit)) return kUnitEscapeBytes;
    const uint16_t next = EscapedUnit(text.substr(kUnitEscapeBytes)).value_or(0);
    return U16_IS_LEAD(*unit) && U16_IS_TRAIL(next) ? 2 * kUnitEscapeBytes : 0;
  }
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  return text.size() > 1 && kLetters.find(text[1]) != std::string_view::npos ? 2 : 0;
}

// Starts after the opening quote, and takes the closing one.
void RepairString(std::string_view& text, std::string& out) {
  while (!text.empty() && text[0] != '"') {
    size_t length = text[0] == '\\' ? ValidEscape(text) : StorableCharacter(text);
    if (length > 0 && static_cast<uint8_t>(text[0]) >= ' ') {
      out.append(text, 0, length);
    } else {
      length = 1;
      std::string quoted;
      AppendJsonString(quoted, text.substr(0, 1));
      out.append(quoted, 1, quoted.size() - 2);
    }
    text.remove_prefix(length);
  }
  if (TakePrefix(text, "\"")) out += '"';
}

constexpr size_t kDigitsOfDouble = 17;

size_t SignificantDigits(std::string_view number) {
  number = number.substr(0, number.find_first_of("eE"));
  number = number.substr(0, number.find_last_not_of("0.") + 1);
  number.remove_prefix(std::min(number.size(), number.find_first_not_of("-0.")));
  return std::ranges::count_if(number, IsDigit);
}

bool NeedsQuotes(std::string_view word) {
  if (IsAmong(word, {"NaN", "Infinity", "-Infinity"})) return true;
  if (word.find_first_not_of("-0123456789") == std::string_view::npos) {
    return word != "-" && !ParseNumber<int64_t>(word) && !ParseNumber<uint64_t>(word);
  }
  double number;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  return end == word.end() &&
         (error == std::errc::result_out_of_range || SignificantDigits(word) > kDigitsOfDouble);
}

}  // namespace

bool MayHaveLongDecimal(std::string_view text) {
  for (size_t point = 0; (point = text.find('.', point)) != std::string_view::npos; ++point) {
    size_t start = point, end = point + 1;
    while (start > 0 && IsDigit(text[start - 1])) --start;
    while (end < text.size() && IsDigit(text[end])) ++end;
    if (end - start - 1 > kDigitsOfDouble) return true;
  }
  return false;
}

std::string RepairedJson(std::string_view text) {
  std::string out;
  TakePrefix(text, "\xEF\xBB\xBF");
  while (!text.empty()) {
    const size_t length = std::min(text.size(), text.find_first_of("\"{}[]:, \t\r\n"));
    const std::string_view word = text.substr(0, std::max<size_t>(length, 1));
    text.remove_prefix(word.size());
    if (length > 0 && NeedsQuotes(word)) {
      AppendJsonString(out, word);
    } else {
      out += word;
      if (word == "\"") RepairString(text, out);
    }
  }
  return out;
}

}  // namespace columnar::ingest
