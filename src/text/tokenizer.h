#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "text/analysis.h"
#include "text/ascii_splitter.h"
#include "text/readings.h"
#include "text/token.h"
#include "text/word_splitter.h"

namespace columnar {

// Cuts UTF-8 text into tokens. A token is never empty, and its position is its index: a stopword
// leaves no gap. Each thread needs its own.
class Tokenizer {
 public:
  explicit Tokenizer(Analysis analysis) : analysis_(std::move(analysis)), readings_(analysis_) {}

  const Analysis& analysis() const { return analysis_; }

  // The tokens of the text as it is written, valid until the next call. `text` is at most 1 GB.
  std::span<const Token> Tokenize(std::string_view text);

  // Calls `visit` with those tokens and then with those of each other reading, until it returns
  // true. Returns whether it did.
  template <typename Visitor>
  bool AnyReading(std::string_view text, Visitor visit) {
    if (visit(Tokenize(text))) return true;
    return MayHaveOtherReadings(text) && readings_.Any(text, [&](std::string_view reading) {
      Tokenize(reading);
      for (Token& token : tokens_) token.flags |= Token::kAltered;
      return visit(std::span<const Token>(tokens_));
    });
  }

  // Buffer's slack follows the token, so it may be read in whole words.
  std::string_view TextOf(Token token) const { return {bytes_.data() + token.offset, token.size}; }

  // Steps `at` over a token and those that are joined to it, and returns them as one.
  static Token NextWord(std::span<const Token> tokens, size_t& at) {
    const uint32_t begin = tokens[at].offset;
    uint8_t flags = tokens[at].flags;
    while (++at < tokens.size() && tokens[at].is_joined()) flags |= tokens[at].flags;
    return TokenBetween(begin, tokens[at - 1].end(), flags & ~Token::kJoined);
  }

 private:
  std::string_view ApplyCharFilter(std::string_view text);
  void Split(std::string_view text);
  void CopyTokensFrom(std::string_view text);
  void FilterWords();

  Analysis analysis_;
  OtherReadings readings_;
  AsciiSplitter ascii_;
  WordSplitter words_;
  Buffer<char> filtered_;
  Buffer<char> bytes_;
  Buffer<Token> tokens_;
};

}  // namespace columnar
