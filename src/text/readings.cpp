#include "text/readings.h"

#include "base/byte_writer.h"
#include "text/escapes.h"
#include "text/sixteen_bytes.h"
#include "text/unicode_forms.h"

namespace columnar {

bool MayHaveOtherReadings(std::string_view text) {
  // Brackets are common, so one counts only if it starts like [0m, [31m, [1; or [38;.
  constexpr size_t kColourBytes = 4;
  std::array<char, sizeof(SixteenBytes) + kColourBytes - 1> padded{};
  if (text.size() < padded.size()) {
    text.copy(padded.data(), text.size());
    text = {padded.data(), padded.size()};
  }
  const auto is_special = [text](size_t at) {
    const SixteenBytes bytes = LoadSixteen(&text[at]);
    return bytes | std::bit_cast<SixteenBytes>((bytes == '%') | (bytes == '\\') | (bytes == '#') |
                                               (bytes == '^') | (bytes == '\x1B'));
  };
  const auto starts_colour = [text](size_t at) {
    const SixteenBytes third = LoadSixteen(&text[at + 2]);
    const SixteenBytes fourth = LoadSixteen(&text[at + 3]);
    return std::bit_cast<SixteenBytes>(
        (LoadSixteen(&text[at]) == '[') & (LoadSixteen(&text[at + 1]) <= '9') &
        ((third == 'm') | (third == ';') | (fourth == 'm') | (fourth == ';')));
  };
  return AnyTopBit(text.size(), is_special) ||
         AnyTopBit(text.size() - kColourBytes + 1, starts_colour);
}

OtherReadings::OtherReadings(const Analysis& analysis) {
  if (!analysis.has_other_readings()) return;
  for (const auto decode :
       {DecodePercentEscapes, DecodeBackslashEscapes, SplitAtColours, RemoveColours}) {
    steps_.push_back({decode, {}});
  }
  if (analysis.parser() == Parser::kLog) steps_.push_back({RemoveSymbols, {}});
  if (analysis.parser() == Parser::kEnglish) return;
  steps_.push_back({analysis.lower_case() ? NormalizeSpellingAndCase : NormalizeSpelling, {}});
}

bool OtherReadings::AnyFrom(size_t first_step, std::string_view text, const Visitor& visit) {
  if (!MayHaveOtherReadings(text)) return false;
  for (size_t step = first_step; step < steps_.size(); ++step) {
    Buffer<char>& reading = steps_[step].reading;
    reading.clear();
    if (steps_[step].decode(text, reading) &&
        (visit(ViewOf(reading)) || AnyFrom(step + 1, ViewOf(reading), visit))) {
      return true;
    }
  }
  return false;
}

}  // namespace columnar
