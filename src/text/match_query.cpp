#include "text/match_query.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/byte_writer.h"
#include "base/error.h"
#include "text/characters.h"
#include "text/search_box.h"
#include "text/tokenizer.h"
#include "text/unicode_forms.h"

namespace columnar {
namespace {

constexpr std::array<std::string_view, 6> kMatchKindNames = {"any",           "all",    "phrase",
                                                             "phrase_prefix", "regexp", "search"};

void CheckQueryLength(std::string_view text) {
  if (text.size() <= kMaxQueryBytes) return;
  throw Error(sqlstate::kProgramLimitExceeded, "match query is too long")
      .Detail(Format("It has %zu bytes, and the limit is %zu.", text.size(), kMaxQueryBytes));
}

// Moves a final " ~2" or " ~2+" from `text` to `phrase`.
void TakeSlop(std::string_view& text, QueryNode& phrase) {
  const size_t space = text.rfind(' ');
  if (space == std::string_view::npos) return;
  std::string_view digits = text.substr(space + 1);
  if (!digits.starts_with('~')) return;
  digits.remove_prefix(1);
  const bool ordered = digits.ends_with('+');
  if (ordered) digits.remove_suffix(1);
  if (digits.empty() || !std::all_of(digits.begin(), digits.end(), IsAsciiDigit)) return;

  // No text has this many tokens, so a larger slop means the same.
  constexpr int64_t kBoundlessSlop = INT32_MAX;
  for (const char digit : digits) {
    phrase.slop = std::min(phrase.slop * 10 + (digit - '0'), kBoundlessSlop);
  }
  phrase.ordered = ordered || phrase.slop == 0;
  text = text.substr(0, space);
}

QueryNode CombineNodes(QueryNode::Kind kind, std::vector<QueryNode> children) {
  if (children.size() == 1) return std::move(children[0]);
  QueryNode node;
  node.kind = kind;
  node.children = std::move(children);
  return node;
}

std::vector<QueryNode> WordsOfSequence(const TokenSequence& tokens) {
  std::vector<QueryNode> words;
  for (const TokenPattern& token : tokens) {
    if (!token.is_joined) words.push_back(QueryNode::Sequence({}));
    words.back().tokens.push_back(token);
  }
  return words;
}

class QueryCompiler {
 public:
  explicit QueryCompiler(const BoundQuery& query)
      : tokenizer_(query.analysis), reads_slop_(query.kind == MatchKind::kPhrase) {}

  // A query finds its own spelling, and the normal one, which is a reading of every other.
  QueryNode InBothSpellings(MatchKind kind, std::string_view text) {
    QueryNode settings;
    if (reads_slop_) TakeSlop(text, settings);
    const TokenSequence written = TokensOf(text);
    std::vector<QueryNode> spellings;
    if (!written.empty()) spellings.push_back(Compile(kind, written, settings));
    const Analysis& analysis = tokenizer_.analysis();
    Buffer<char> normal;
    if (analysis.has_other_readings() && analysis.parser() != Parser::kEnglish &&
        (analysis.lower_case() ? NormalizeSpellingAndCase : NormalizeSpelling)(text, normal)) {
      const TokenSequence tokens = TokensOf(ViewOf(normal));
      if (!tokens.empty() && tokens != written)
        spellings.push_back(Compile(kind, tokens, settings));
    }
    return QueryNode::AnyOf(std::move(spellings));
  }

 private:
  TokenSequence TokensOf(std::string_view text) {
    TokenSequence tokens;
    for (const Token token : tokenizer_.Tokenize(text)) {
      tokens.push_back({std::string(tokenizer_.TextOf(token)), token.is_joined()});
    }
    return tokens;
  }

  static QueryNode Compile(MatchKind kind, TokenSequence tokens, QueryNode near) {
    std::vector<QueryNode> words = WordsOfSequence(tokens);
    if (kind == MatchKind::kAny || kind == MatchKind::kAll) {
      std::ranges::sort(words, {}, &QueryNode::tokens);
      const auto are_same = [](const QueryNode& a, const QueryNode& b) {
        return a.tokens == b.tokens;
      };
      words.erase(std::unique(words.begin(), words.end(), are_same), words.end());
      return (kind == MatchKind::kAny ? QueryNode::AnyOf : QueryNode::AllOf)(std::move(words));
    }
    if (words.size() > kMaxPhraseWords) {
      throw Error(sqlstate::kProgramLimitExceeded, "phrase has too many tokens")
          .Detail(Format("It has %zu, and the limit is %zu.", words.size(), kMaxPhraseWords));
    }
    if (kind == MatchKind::kPhrasePrefix) {
      tokens.back().ends_token = false;
      const char32_t first = FirstCharacter(tokens.back().text);
      if (first >= 0x80 && LogClassOf(first, WordRules::kCurrent) == LogClass::kDigit)
        tokens.back().is_joined = false;
    }
    if (near.slop == 0 || words.size() == 1) return QueryNode::Sequence(std::move(tokens));
    near.kind = QueryNode::Kind::kNear;
    near.children = std::move(words);
    // Slop counts words, so it would miss two of the query's in one of the text's.
    return QueryNode::AnyOf({QueryNode::Sequence(std::move(tokens)), std::move(near)});
  }

  static char32_t FirstCharacter(std::string_view text) {
    size_t at = 0;
    return NextCharacter(text, at);
  }

  Tokenizer tokenizer_;
  bool reads_slop_;
};

std::string DescribeNode(const QueryNode& node, MatchKind kind, bool is_nested) {
  std::string text;
  const auto add = [&](std::string_view separator, const std::string& part) {
    text.append(text.empty() ? "" : separator).append(part);
  };
  const bool is_box = kind == MatchKind::kSearch;
  switch (node.kind) {
    case QueryNode::Kind::kRegexp:
      return node.regexp->pattern();
    case QueryNode::Kind::kNot:
      return '-' + DescribeNode(node.children[0], kind, /*is_nested=*/true);
    case QueryNode::Kind::kSequence:
      for (const TokenPattern& token : node.tokens) {
        const std::string_view in_word = IsAsciiDigit(token.text[0]) ? "." : "";
        add(token.is_joined ? in_word : " ", token.ends_token ? token.text : token.text + '*');
      }
      return is_box && text.find(' ') != std::string::npos ? '"' + text + '"' : text;
    case QueryNode::Kind::kNear:
      for (const QueryNode& word : node.children) add(" ", DescribeNode(word, kind, false));
      return text + " ~" + std::to_string(node.slop) + (node.ordered ? "+" : "");
    default:
      break;
  }
  if (!node.children.empty() && node.children.back().kind == QueryNode::Kind::kNear) {
    return DescribeNode(node.children.back(), kind, is_nested);
  }
  const bool says_or = node.kind == QueryNode::Kind::kOr && kind != MatchKind::kAny;
  for (const QueryNode& child : node.children) {
    add(says_or ? " OR " : " ", DescribeNode(child, kind, /*is_nested=*/true));
  }
  return is_nested && is_box ? '(' + text + ')' : text;
}

}  // namespace

std::string_view NameOfMatchKind(MatchKind kind) {
  return kMatchKindNames[static_cast<size_t>(kind)];
}

void ValidateQueryText(MatchKind kind, std::string_view text) {
  CheckQueryLength(text);
  // Ignoring case makes the larger program.
  if (kind == MatchKind::kRegexp) TokenRegexp(text, /*ignore_case=*/true, WordRules::kCurrent);
}

BoundQuery BoundQuery::Parse(std::string_view serialized) {
  const auto bad_syntax = [] {
    return Error(sqlstate::kInvalidParameterValue, "invalid syntax for a match query with a parser")
        .Hint("Build the value with with_parser().");
  };
  const size_t space = serialized.find(' ');
  const auto* name =
      std::find(kMatchKindNames.begin(), kMatchKindNames.end(), serialized.substr(0, space));
  if (space == std::string_view::npos || name == kMatchKindNames.end()) throw bad_syntax();
  serialized.remove_prefix(space + 1);
  Analysis analysis = Analysis::Consume(serialized);
  if (!serialized.starts_with(": ")) throw bad_syntax();
  return {static_cast<MatchKind>(name - kMatchKindNames.begin()), std::move(analysis),
          serialized.substr(2)};
}

std::string BoundQuery::Serialize() const {
  return std::string(NameOfMatchKind(kind)) + ' ' + analysis.ToString() + ": " + std::string(text);
}

bool TokenPattern::Accepts(std::string_view token) const {
  if (starts_token) return ends_token ? token == text : token.starts_with(text);
  if (ends_token) return token.ends_with(text);
  // Unlike find, this takes linear time.
  return token.size() >= text.size() &&
         memmem(token.data(), token.size(), text.data(), text.size()) != nullptr;
}

QueryNode QueryNode::AllOf(std::vector<QueryNode> children) {
  return CombineNodes(Kind::kAnd, std::move(children));
}

QueryNode QueryNode::AnyOf(std::vector<QueryNode> children) {
  return CombineNodes(Kind::kOr, std::move(children));
}

QueryNode QueryNode::Not(QueryNode child) {
  QueryNode node;
  node.kind = Kind::kNot;
  node.children.push_back(std::move(child));
  return node;
}

QueryNode QueryNode::Sequence(TokenSequence tokens) {
  QueryNode node;
  node.kind = Kind::kSequence;
  node.tokens = std::move(tokens);
  return node;
}

bool QueryNode::NeedsPositions() const {
  return tokens.size() > 1 || std::ranges::any_of(children, &QueryNode::NeedsPositions);
}

QueryNode CompileQuery(const BoundQuery& query) {
  CheckQueryLength(query.text);
  if (query.kind == MatchKind::kRegexp) {
    QueryNode node;
    if (query.text.empty()) return node;
    node.kind = QueryNode::Kind::kRegexp;
    node.regexp = std::make_shared<TokenRegexp>(query.text, query.analysis.lower_case(),
                                                query.analysis.rules());
    return node;
  }
  QueryCompiler compiler(query);
  if (query.kind != MatchKind::kSearch) return compiler.InBothSpellings(query.kind, query.text);
  const bool keeps_punctuation = query.analysis.parser() == Parser::kNone;
  return ParseSearchBox(query.text, [&](std::string_view text, bool is_prefix) {
    if (is_prefix) text = text.substr(0, text.rfind('*'));
    if (keeps_punctuation && text.starts_with('"')) text = text.substr(1, text.find('"', 1) - 1);
    return compiler.InBothSpellings(is_prefix ? MatchKind::kPhrasePrefix : MatchKind::kPhrase,
                                    text);
  });
}

std::string DescribeQuery(const BoundQuery& query) {
  return std::string(NameOfMatchKind(query.kind)) + '(' +
         DescribeNode(CompileQuery(query), query.kind, /*is_nested=*/false) + ')';
}

}  // namespace columnar
