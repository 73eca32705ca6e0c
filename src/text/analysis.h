#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "text/characters.h"

namespace columnar {

enum class Parser : uint8_t { kLog, kUnicode, kEnglish, kChinese, kNone };

// How text becomes tokens. Settings that mean the same compare equal.
class Analysis {
 public:
  static constexpr size_t kMaxOptionBytes = 8192;
  static constexpr const char* kVersion1Suffix = "_v1";

  Analysis() = default;
  // `stopwords` is a list separated by commas or spaces, or "none", or "english". Throws if an
  // option is too long.
  explicit Analysis(Parser parser, bool lower_case = true, std::string_view stopwords = {},
                    std::string_view char_filter = {});

  // The same with a parser's name, such as "log", or "log_v1" for version 1's rules. Throws if
  // there is no such parser.
  Analysis(std::string_view parser, bool lower_case, std::string_view stopwords,
           std::string_view char_filter);

  // Reads what ToString wrote from the front of `text`, and advances it. Throws on bad syntax.
  static Analysis Consume(std::string_view& text);
  std::string ToString() const;
  // What the constructor needs to make these settings again.
  std::string ParserOption() const;
  std::string StopwordsOption() const;
  std::string CharFilterOption() const;

  Parser parser() const { return parser_; }
  WordRules rules() const { return rules_; }
  bool has_other_readings() const {
    return rules_ != WordRules::kVersion1 && parser_ != Parser::kNone;
  }
  bool lower_case() const { return lower_case_; }
  const std::vector<std::string>& stopwords() const { return stopwords_; }
  bool IsStopword(std::string_view token) const;
  bool has_char_filter() const { return !char_filter_.empty(); }
  bool Filters(char32_t character) const;

  // Changes with the settings, our rules and the library data that they depend on. An index part
  // is used only by a server that computes the fingerprint that it was built with.
  uint64_t Fingerprint() const;

  bool operator==(const Analysis&) const = default;

 private:
  void SetLists(std::string_view stopwords, std::string_view char_filter);

  Parser parser_ = Parser::kLog;
  WordRules rules_ = WordRules::kCurrent;
  bool lower_case_ = true;
  std::vector<std::string> stopwords_;  // sorted, distinct, and in the tokens' case
  std::u32string char_filter_;          // sorted and distinct
};

}  // namespace columnar
