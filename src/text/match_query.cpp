#include "text/match_query.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "text/characters.h"
#include "text/tokenizer.h"

namespace columnar {
namespace {

constexpr std::array<std::string_view, 5> kMatchKindNames = {"any", "all", "phrase",
                                                             "phrase_prefix", "regexp"};

void CheckQueryLength(std::string_view text) {
  if (text.size() <= kMaxQueryBytes) return;
  throw Error(sqlstate::kProgramLimitExceeded, "match query is too long")
      .Detail(Format("It has %zu bytes, and the limit is %zu.", text.size(), kMaxQueryBytes));
}

// Moves a final " ~2" or " ~2+" from `text` to `phrase`.
void TakeSlop(std::string_view& text, Phrase& phrase) {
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

}  // namespace

std::string_view NameOfMatchKind(MatchKind kind) {
  return kMatchKindNames[static_cast<size_t>(kind)];
}

void ValidateQueryText(MatchKind kind, std::string_view text) {
  CheckQueryLength(text);
  // Ignoring case makes the larger program.
  if (kind == MatchKind::kRegexp) TokenRegexp(text, /*ignore_case=*/true);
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

MatchQuery::MatchQuery(const BoundQuery& query) : kind_(query.kind), analysis_(query.analysis) {
  std::string_view text = query.text;
  CheckQueryLength(text);
  if (kind_ == MatchKind::kRegexp) {
    if (!text.empty()) regexp_ = std::make_unique<TokenRegexp>(text, analysis_.lower_case());
    return;
  }
  if (kind_ == MatchKind::kPhrase) TakeSlop(text, phrase_);
  std::vector<std::string> tokens = Tokenizer(analysis_).TokenizeToStrings(text);

  const bool is_phrase = kind_ == MatchKind::kPhrase || kind_ == MatchKind::kPhrasePrefix;
  if (is_phrase && tokens.size() > kMaxPhraseTokens) {
    throw Error(sqlstate::kProgramLimitExceeded, "phrase has too many tokens")
        .Detail(Format("It has %zu, and the limit is %zu.", tokens.size(), kMaxPhraseTokens));
  }
  if (kind_ == MatchKind::kPhrasePrefix && !tokens.empty()) {
    prefix_ = std::make_unique<std::string>(std::move(tokens.back()));
    tokens.pop_back();
  }
  terms_ = tokens;
  std::sort(terms_.begin(), terms_.end());
  terms_.erase(std::unique(terms_.begin(), terms_.end()), terms_.end());
  if (!is_phrase) return;
  for (const std::string& token : tokens) {
    phrase_.words.push_back(std::lower_bound(terms_.begin(), terms_.end(), token) - terms_.begin());
  }
  if (prefix_) phrase_.words.push_back(terms_.size());
}

std::string MatchQuery::Describe() const {
  std::string tokens;
  const auto add = [&](std::string_view token) {
    if (!tokens.empty()) tokens += ' ';
    tokens += token;
  };
  if (regexp_) add(regexp_->pattern());
  if (phrase_.words.empty()) std::for_each(terms_.begin(), terms_.end(), add);
  for (const uint32_t word : phrase_.words) {
    add(word < terms_.size() ? terms_[word] : *prefix_ + '*');
  }
  if (phrase_.slop > 0) add('~' + std::to_string(phrase_.slop) + (phrase_.ordered ? "+" : ""));
  return std::string(NameOfMatchKind(kind_)) + '(' + tokens + ')';
}

}  // namespace columnar
