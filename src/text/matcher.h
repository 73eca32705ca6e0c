#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <string_view>

#include "text/cancel_pacer.h"
#include "text/match_query.h"
#include "text/phrase.h"
#include "text/substring_sieve.h"
#include "text/tokenizer.h"

namespace columnar {

// Runs a query on values by tokenizing them. This defines what every index must answer. Each
// thread needs its own.
class Matcher {
 public:
  // Throws if the query is invalid or past a limit.
  explicit Matcher(const BoundQuery& query);

  const MatchQuery& query() const { return query_; }

  bool Matches(std::string_view text);

 private:
  static constexpr uint32_t kNoTerm = UINT32_MAX;
  static constexpr size_t kSieveBits = 4096;

  uint32_t FindTerm(std::string_view token);
  bool HasAllTerms(std::span<const Token> tokens);
  bool HasPhrase(std::span<const Token> tokens);

  MatchQuery query_;
  SubstringSieve text_sieve_;
  Tokenizer tokenizer_;
  PhraseFinder phrase_;
  // Turns most tokens away by their length and their ends, before any comparison.
  std::bitset<kSieveBits> token_sieve_;
  // For each term, the last value that held it.
  std::vector<uint64_t> seen_in_value_;
  uint64_t value_number_ = 0;
  CancelPacer pacer_;
};

}  // namespace columnar
