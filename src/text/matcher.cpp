#include "text/matcher.h"

#include <algorithm>

namespace columnar {
namespace {

size_t SieveHash(std::string_view token) {
  return static_cast<uint8_t>(token.front()) * size_t{521} +
         static_cast<uint8_t>(token.back()) * size_t{13} + token.size();
}

// A token is a stretch of the text, unless characters in it have become spaces.
SubstringSieve SieveFor(const MatchQuery& query) {
  if (query.analysis().has_char_filter()) return {};
  if (query.kind() == MatchKind::kAny) return SubstringSieve(query.terms());
  if (const TokenRegexp* regexp = query.regexp()) {
    return regexp->NeedsALiteral() ? SubstringSieve(regexp->literals()) : SubstringSieve();
  }
  std::string longest = query.prefix() != nullptr ? *query.prefix() : "";
  for (const std::string& term : query.terms()) {
    if (term.size() > longest.size()) longest = term;
  }
  return SubstringSieve(std::vector{longest});
}

}  // namespace

Matcher::Matcher(const BoundQuery& query)
    : query_(query),
      text_sieve_(SieveFor(query_)),
      tokenizer_(query.analysis),
      phrase_(query_.phrase()),
      seen_in_value_(query_.terms().size()) {
  for (const std::string& term : query_.terms()) token_sieve_[SieveHash(term) % kSieveBits] = true;
}

bool Matcher::Matches(std::string_view text) {
  pacer_.Step(text.size());
  if (query_.MatchesNothing() || !text_sieve_.MayHold(text)) return false;
  const std::span<const Token> tokens = tokenizer_.Tokenize(text);
  switch (query_.kind()) {
    case MatchKind::kAny:
      return std::any_of(tokens.begin(), tokens.end(), [this](Token token) {
        return FindTerm(tokenizer_.TextOf(token)) != kNoTerm;
      });
    case MatchKind::kAll:
      return HasAllTerms(tokens);
    case MatchKind::kPhrase:
    case MatchKind::kPhrasePrefix:
      return HasPhrase(tokens);
    case MatchKind::kRegexp:
      return std::any_of(tokens.begin(), tokens.end(), [this](Token token) {
        return query_.regexp()->Matches(tokenizer_.TextOf(token));
      });
  }
  return false;
}

inline uint32_t Matcher::FindTerm(std::string_view token) {
  pacer_.Step();
  if (!token_sieve_[SieveHash(token) % kSieveBits]) return kNoTerm;
  const std::vector<std::string>& terms = query_.terms();
  const auto found = std::lower_bound(terms.begin(), terms.end(), token);
  return found != terms.end() && *found == token ? found - terms.begin() : kNoTerm;
}

bool Matcher::HasAllTerms(std::span<const Token> tokens) {
  ++value_number_;
  size_t missing = seen_in_value_.size();
  for (const Token token : tokens) {
    const uint32_t term = FindTerm(tokenizer_.TextOf(token));
    if (term == kNoTerm || seen_in_value_[term] == value_number_) continue;
    seen_in_value_[term] = value_number_;
    if (--missing == 0) return true;
  }
  return false;
}

bool Matcher::HasPhrase(std::span<const Token> tokens) {
  if (tokens.size() < query_.phrase().words.size()) return false;
  phrase_.ClearPositions();
  const std::string* prefix = query_.prefix();
  for (uint32_t position = 0; position < tokens.size(); ++position) {
    const std::string_view token = tokenizer_.TextOf(tokens[position]);
    const uint32_t term = FindTerm(token);
    if (term != kNoTerm) phrase_.positions(term).push_back(position);
    if (prefix != nullptr && token.starts_with(*prefix)) {
      phrase_.positions(query_.terms().size()).push_back(position);
    }
  }
  return phrase_.Occurs();
}

}  // namespace columnar
