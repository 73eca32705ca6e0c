#include "text/log_pattern.h"

#include <array>

#include "base/byte_writer.h"
#include "text/cancel_pacer.h"
#include "text/characters.h"

namespace columnar {
namespace {

constexpr std::string_view kMask = "<*>";

// A run of ASCII letters and digits, and the text between it and the one before.
struct LineWord {
  std::string_view gap;
  std::string_view text;
  bool has_digit = false;
  bool is_hex = true;

  size_t size() const { return gap.size() + text.size(); }
  bool IsId() const { return has_digit || (is_hex && text.size() >= 8); }
  // A part of a UUID or of a hardware address, if it is so joined to an id.
  bool MayBeIdPart(std::string_view joint) const {
    return is_hex && ((text.size() == 4 && (joint == "-" || joint == ":")) ||
                      (text.size() == 2 && joint == ":"));
  }
};

enum : uint8_t { kInGap = 0, kPatternDigit = 1, kHexLetter = 2, kLaterLetter = 4 };

constexpr auto kPatternClasses = [] {
  std::array<uint8_t, 256> classes{};
  for (int c = '0'; c <= '9'; ++c) classes[c] = kPatternDigit;
  for (int c = 'a'; c <= 'z'; ++c)
    classes[c] = classes[c ^ 0x20] = c <= 'f' ? kHexLetter : kLaterLetter;
  return classes;
}();

[[gnu::always_inline]] inline LineWord FirstWordOf(std::string_view text) {
  const auto class_at = [&](size_t at) { return kPatternClasses[static_cast<uint8_t>(text[at])]; };
  size_t begin = 0;
  while (begin < text.size() && class_at(begin) == kInGap) ++begin;
  uint8_t classes = 0;
  size_t end = begin;
  for (; end < text.size() && class_at(end) != kInGap; ++end) classes |= class_at(end);
  return {{text.data(), begin},
          {text.data() + begin, end - begin},
          (classes & kPatternDigit) != 0,
          (classes & kLaterLetter) == 0};
}

bool IsNameIn(std::string_view names, std::string_view word) {
  return word.size() == 3 && IsAsciiUpper(word[0]) && names.find(word) != std::string_view::npos;
}
bool IsMonthName(std::string_view word) {
  return IsNameIn("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec", word);
}
bool IsDayName(std::string_view word) { return IsNameIn("Mon Tue Wed Thu Fri Sat Sun", word); }

// `rest` follows the word.
bool StartsDate(const LineWord& word, std::string_view rest) {
  if (!IsDayName(word.text) && !IsMonthName(word.text)) return false;
  const LineWord next = FirstWordOf(rest);
  if (next.gap.size() > 2) return false;
  return next.IsId() || (IsDayName(word.text) && IsMonthName(next.text));
}

bool LeadsToId(LineWord word, std::string_view rest) {
  constexpr int kMostParts = 8;
  for (int part = 0; part < kMostParts; ++part) {
    const LineWord next = FirstWordOf(rest);
    if (!word.MayBeIdPart(next.gap)) return false;
    if (next.IsId()) return true;
    word = next;
    rest.remove_prefix(next.size());
  }
  return false;
}

// What lies inside one number, time or address.
bool JoinsVariables(std::string_view gap) {
  return gap == "::" ||
         (gap.size() == 1 && std::string_view(".:-/,_+").find(gap[0]) != std::string_view::npos);
}

}  // namespace

std::string_view LogPatternMaker::operator()(std::string_view line) {
  pattern_.clear();
  ByteWriter out(pattern_);
  const char* unwritten = line.data();  // Words that stay are copied together.
  bool is_after_mask = false;
  bool is_in_date = false;
  CancelPacer pacer;
  while (!line.empty()) {
    const LineWord word = FirstWordOf(line);
    line.remove_prefix(word.size());
    pacer.Step(word.size());
    const bool starts_date = !word.has_digit && StartsDate(word, line);
    const bool is_masked = word.IsId() || starts_date ||
                           (is_after_mask && word.MayBeIdPart(word.gap)) ||
                           (word.is_hex && LeadsToId(word, line));
    if (is_masked) {
      out.Bytes({unwritten, word.gap.data()});
      unwritten = line.data();
    }
    if (is_masked && !is_in_date && !(is_after_mask && JoinsVariables(word.gap))) {
      // A minus sign is part of the number, unless it is a hyphen.
      const bool has_sign = word.gap.ends_with('-') && (word.gap.size() > 1 || pattern_.empty());
      out.Bytes(word.gap.substr(0, word.gap.size() - has_sign));
      out.Bytes(kMask);
    }
    is_after_mask = is_masked;
    is_in_date = starts_date;
  }
  out.Bytes({unwritten, line.data()});
  return ViewOf(pattern_);
}

}  // namespace columnar
