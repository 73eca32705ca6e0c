#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "text/analysis.h"
#include "text/phrase.h"
#include "text/token_regexp.h"

namespace columnar {

enum class MatchKind : uint8_t { kAny, kAll, kPhrase, kPhrasePrefix, kRegexp };
inline constexpr std::array kAllMatchKinds = {MatchKind::kAny, MatchKind::kAll, MatchKind::kPhrase,
                                              MatchKind::kPhrasePrefix, MatchKind::kRegexp};

// "any", "all", "phrase", "phrase_prefix" or "regexp".
std::string_view NameOfMatchKind(MatchKind kind);

inline constexpr size_t kMaxQueryBytes = 1 << 20;
inline constexpr size_t kMaxPhraseTokens = 1024;

// Throws if `text` is not a valid query of that kind under any parser.
void ValidateQueryText(MatchKind kind, std::string_view text);

// A query together with its parser, as with_parser() returns it. The text form is the stored form:
//   phrase parser=english lower_case=false: the query
struct BoundQuery {
  MatchKind kind = MatchKind::kAny;
  Analysis analysis;
  std::string_view text;

  // The result points into `serialized`. Throws on bad syntax.
  static BoundQuery Parse(std::string_view serialized);
  std::string Serialize() const;
};

// A query, tokenized and ready to run.
class MatchQuery {
 public:
  // Throws if the query is invalid or past a limit.
  explicit MatchQuery(const BoundQuery& query);

  MatchKind kind() const { return kind_; }
  const Analysis& analysis() const { return analysis_; }
  bool MatchesNothing() const { return terms_.empty() && !prefix_ && regexp_ == nullptr; }

  // The whole tokens: sorted and distinct.
  const std::vector<std::string>& terms() const { return terms_; }
  // The last token of a phrase prefix, or null.
  const std::string* prefix() const { return prefix_.get(); }
  // For the two kinds of phrase. Its words index terms(); the prefix is word terms().size().
  const Phrase& phrase() const { return phrase_; }
  // Whether the tokens' positions matter.
  bool NeedsPositions() const { return phrase_.words.size() > 1; }
  const TokenRegexp* regexp() const { return regexp_.get(); }

  // For EXPLAIN: phrase(connection refused ~2)
  std::string Describe() const;

 private:
  MatchKind kind_;
  Analysis analysis_;
  std::vector<std::string> terms_;
  std::unique_ptr<std::string> prefix_;
  Phrase phrase_;
  std::unique_ptr<TokenRegexp> regexp_;
};

}  // namespace columnar
