#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "text/analysis.h"
#include "text/token_regexp.h"

namespace columnar {

enum class MatchKind : uint8_t { kAny, kAll, kPhrase, kPhrasePrefix, kRegexp, kSearch };
inline constexpr std::array kAllMatchKinds = {MatchKind::kAny,    MatchKind::kAll,
                                              MatchKind::kPhrase, MatchKind::kPhrasePrefix,
                                              MatchKind::kRegexp, MatchKind::kSearch};

// "any", "all", "phrase", "phrase_prefix", "regexp" or "search".
std::string_view NameOfMatchKind(MatchKind kind);

inline constexpr size_t kMaxQueryBytes = 1 << 20;
inline constexpr size_t kMaxPhraseWords = 1024;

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

// What one token of the text must be.
struct TokenPattern {
  std::string text;
  // The token must be joined to the one before. Otherwise it may be.
  bool is_joined = false;
  bool starts_token = true;
  bool ends_token = true;

  bool is_whole() const { return starts_token && ends_token; }
  bool Accepts(std::string_view token) const;
  // 1.5* finds 1.5s, in which 5s is not joined because it is no number.
  bool AcceptsUnjoined(std::string_view token) const {
    return !is_joined ||
           (!ends_token && IsAsciiDigit(text[0]) && !std::ranges::all_of(token, IsAsciiDigit));
  }
  auto operator<=>(const TokenPattern&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Tokens in a row, within one reading of the text.
using TokenSequence = std::vector<TokenPattern>;

struct QueryNode {
  enum class Kind : uint8_t {
    kAnd,  // of nothing is true
    kOr,
    kNot,
    kSequence,
    kNear,  // the children are the words of a phrase with slop
    kRegexp,
  };

  Kind kind = Kind::kOr;
  std::vector<QueryNode> children;
  TokenSequence tokens;
  std::shared_ptr<TokenRegexp> regexp;
  int64_t slop = 0;
  bool ordered = true;

  // These return the child if there is just one.
  static QueryNode AllOf(std::vector<QueryNode> children);
  static QueryNode AnyOf(std::vector<QueryNode> children);
  static QueryNode Not(QueryNode child);
  static QueryNode Sequence(TokenSequence tokens);

  bool MatchesNothing() const { return kind == Kind::kOr && children.empty(); }
  // Whether the tokens' positions matter.
  bool NeedsPositions() const;
};

// Tokenizes a query. Throws if it is invalid or past a limit.
QueryNode CompileQuery(const BoundQuery& query);

// For EXPLAIN: phrase(connection refused ~2)
std::string DescribeQuery(const BoundQuery& query);

}  // namespace columnar
