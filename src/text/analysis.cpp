#include "text/analysis.h"

#include <unicode/uchar.h>
#include <unicode/uversion.h>

#include <algorithm>
#include <array>

#include "base/checksum.h"
#include "base/error.h"
#include "text/characters.h"

namespace columnar {
namespace {

constexpr std::array<std::string_view, 5> kParserNames = {"log", "unicode", "english", "chinese",
                                                          "none"};

// Words that turn a message's meaning around, such as "no" and "not", are left out on purpose.
constexpr std::string_view kEnglishStopwords =
    "a an and are as at be been by for from in is it its of on or that the this to was were with";

template <typename Items>
void SortDistinct(Items& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

std::vector<std::string> SplitStopwords(std::string_view list, bool lower_case, WordRules rules) {
  if (list == "none") return {};
  if (list == "english") list = kEnglishStopwords;
  std::vector<std::string> words;
  while (!list.empty()) {
    const std::string_view word = list.substr(0, list.find_first_of(", \t\r\n"));
    if (!word.empty()) words.push_back(lower_case ? FoldedCase(word, rules) : std::string(word));
    list.remove_prefix(std::min(word.size() + 1, list.size()));
  }
  SortDistinct(words);
  return words;
}

std::string QuoteSetting(std::string_view value) {
  std::string quoted = "\"";
  for (const char c : value) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

bool ConsumeLiteral(std::string_view& text, std::string_view literal) {
  if (!text.starts_with(literal)) return false;
  text.remove_prefix(literal.size());
  return true;
}

Error BadSettings() {
  return Error(sqlstate::kInvalidParameterValue, "invalid parser settings in a match query")
      .Hint("Build the value with with_parser().");
}

// The opening quote has been consumed.
std::string ConsumeQuoted(std::string_view& text) {
  std::string value;
  for (;;) {
    const size_t quote = text.find('"');
    if (quote == std::string_view::npos) throw BadSettings();
    value += text.substr(0, quote);
    text.remove_prefix(quote + 1);
    if (!ConsumeLiteral(text, "\"")) return value;
    value += '"';
  }
}

void CheckOptionLength(const char* name, size_t bytes) {
  if (bytes <= Analysis::kMaxOptionBytes) return;
  throw Error(sqlstate::kProgramLimitExceeded, Format("option \"%s\" is too long", name))
      .Detail(Format("The limit is %zu bytes.", Analysis::kMaxOptionBytes));
}

}  // namespace

Analysis::Analysis(Parser parser, bool lower_case, std::string_view stopwords,
                   std::string_view char_filter)
    : parser_(parser), lower_case_(lower_case) {
  SetLists(stopwords, char_filter);
}

Analysis::Analysis(std::string_view parser, bool lower_case, std::string_view stopwords,
                   std::string_view char_filter)
    : lower_case_(lower_case) {
  std::string_view name = parser;
  for (; name.ends_with(kVersion1Suffix); name = name.substr(0, name.rfind(kVersion1Suffix))) {
    rules_ = WordRules::kVersion1;
  }
  const auto* found = std::find(kParserNames.begin(), kParserNames.end(), name);
  if (found == kParserNames.end()) {
    throw Error(sqlstate::kInvalidParameterValue, "unknown parser \"" + std::string(parser) + '"')
        .Hint("The parsers are log, unicode, english, chinese and none.");
  }
  parser_ = static_cast<Parser>(found - kParserNames.begin());
  SetLists(stopwords, char_filter);
}

void Analysis::SetLists(std::string_view stopwords, std::string_view char_filter) {
  CheckOptionLength("stopwords", stopwords.size());
  CheckOptionLength("char_filter", char_filter.size());
  stopwords_ = SplitStopwords(stopwords, lower_case_, rules_);
  CheckOptionLength("stopwords", StopwordsOption().size());
  for (size_t at = 0; at < char_filter.size();) char_filter_ += NextCharacter(char_filter, at);
  SortDistinct(char_filter_);
}

Analysis Analysis::Consume(std::string_view& text) {
  if (!ConsumeLiteral(text, "parser=")) throw BadSettings();
  const std::string_view name = text.substr(0, text.find_first_of(" :"));
  text.remove_prefix(name.size());
  const bool lower_case = !ConsumeLiteral(text, " lower_case=false");
  const std::string stopwords = ConsumeLiteral(text, " stopwords=\"") ? ConsumeQuoted(text) : "";
  const std::string filter = ConsumeLiteral(text, " char_filter=\"") ? ConsumeQuoted(text) : "";
  return Analysis(name, lower_case, stopwords, filter);
}

std::string Analysis::ToString() const {
  std::string text = "parser=" + ParserOption();
  if (!lower_case_) text += " lower_case=false";
  if (!stopwords_.empty()) text += " stopwords=" + QuoteSetting(StopwordsOption());
  if (has_char_filter()) text += " char_filter=" + QuoteSetting(CharFilterOption());
  return text;
}

std::string Analysis::ParserOption() const {
  return std::string(kParserNames[static_cast<size_t>(parser_)])
      .append(rules_ == WordRules::kVersion1 ? kVersion1Suffix : "");
}

std::string Analysis::StopwordsOption() const {
  if (stopwords_.empty()) return "none";
  std::string list;
  for (const std::string& word : stopwords_) list += (list.empty() ? "" : ",") + word;
  // The comma keeps a list of one of these words from being read as a list's name.
  return list == "none" || list == "english" ? list + ',' : list;
}

std::string Analysis::CharFilterOption() const {
  std::string characters;
  for (const char32_t character : char_filter_) characters += Utf8Character(character).view();
  return characters;
}

bool Analysis::IsStopword(std::string_view token) const {
  return std::binary_search(stopwords_.begin(), stopwords_.end(), token);
}

bool Analysis::Filters(char32_t character) const {
  return std::binary_search(char_filter_.begin(), char_filter_.end(), character);
}

uint64_t Analysis::Fingerprint() const {
  // New characters are ignored (see characters.h), but Unicode may also reclassify an old one.
  UVersionInfo version = {};
  if (parser_ == Parser::kChinese) {
    u_getVersion(version);
  } else if (parser_ != Parser::kEnglish) {
    u_getUnicodeVersion(version);
  }
  return StableHash(ToString(), static_cast<uint64_t>(rules_) << 16 | version[0] << 8 | version[1]);
}

}  // namespace columnar
