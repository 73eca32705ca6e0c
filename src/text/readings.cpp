#include "text/readings.h"

#include "base/byte_writer.h"
#include "text/escapes.h"
#include "text/sixteen_bytes.h"
#include "text/unicode_forms.h"

namespace columnar {

bool MayHaveOtherReadings(std::string_view text) {
  const auto is_special = [](SixteenBytes bytes) {
    return bytes | std::bit_cast<SixteenBytes>((bytes == '%') | (bytes == '\\') | (bytes == '#') |
                                               (bytes == '^') | (bytes == '\x1B'));
  };
  if (text.size() >= sizeof(SixteenBytes)) {
    return AnyTopBit(text.size(), [&](size_t at) { return is_special(LoadSixteen(&text[at])); });
  }
  std::array<char, sizeof(SixteenBytes)> padded{};
  text.copy(padded.data(), text.size());
  return AnyTopBit(padded.size(), [&](size_t) { return is_special(LoadSixteen(padded.data())); });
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
