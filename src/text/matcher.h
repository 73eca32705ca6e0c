#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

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
  Matcher(const Matcher&) = delete;
  Matcher& operator=(const Matcher&) = delete;

  bool Matches(std::string_view text);

 private:
  static constexpr size_t kSieveBits = 4096;

  // A node of the query. A leaf is true if it occurs in any reading of the text.
  struct Test {
    const QueryNode* node;
    std::vector<uint32_t> children;
    uint64_t last_value_with_it = 0;
  };
  // A sequence is tried wherever the text has its longest whole token.
  struct Anchor {
    std::string_view token;
    uint32_t place;
    uint32_t test;
  };
  struct NearTest {
    uint32_t test;
    std::vector<const TokenSequence*> words;  // distinct
    PhraseFinder finder;
  };

  uint32_t AddTests(const QueryNode& node);
  void AddNearTest(uint32_t test);
  bool IsTrue(uint32_t test) const;
  // Returns whether it found a leaf that it had not yet.
  bool FindLeaves(std::span<const Token> tokens);
  bool HasSequenceAt(const TokenSequence& sequence, std::span<const Token> tokens, size_t start);
  bool HasLeaf(const QueryNode& leaf, std::span<const Token> tokens);
  bool HasNearWords(NearTest& near, std::span<const Token> tokens);

  QueryNode query_;
  SubstringSieve text_sieve_;
  Tokenizer tokenizer_;
  std::vector<Test> tests_;
  std::vector<Anchor> anchors_;       // sorted by token
  std::vector<uint32_t> unanchored_;  // regular expressions and lone prefixes
  std::vector<NearTest> near_tests_;
  // Turns most tokens away by their length and their ends, before any comparison.
  std::bitset<kSieveBits> token_sieve_;
  bool has_negation_ = false;
  bool is_true_without_leaves_ = false;
  uint64_t value_number_ = 1;
  CancelPacer pacer_;
};

}  // namespace columnar
