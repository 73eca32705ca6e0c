#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "text/analysis.h"
#include "text/ascii_splitter.h"
#include "text/token.h"
#include "text/word_splitter.h"

namespace columnar {

// Cuts UTF-8 text into tokens. A token is never empty, and its position is its index: a stopword
// leaves no gap. Each thread needs its own.
class Tokenizer {
 public:
  explicit Tokenizer(Analysis analysis) : analysis_(std::move(analysis)) {}

  const Analysis& analysis() const { return analysis_; }

  // The result is valid until the next call. `text` is at most 1 GB.
  std::span<const Token> Tokenize(std::string_view text);

  // Buffer's slack follows the token, so it may be read in whole words.
  std::string_view TextOf(Token token) const { return {bytes_.data() + token.offset, token.size}; }

  std::vector<std::string> TokenizeToStrings(std::string_view text);

 private:
  std::string_view ApplyCharFilter(std::string_view text);
  void Split(std::string_view text);
  void CopyTokensFrom(std::string_view text);

  Analysis analysis_;
  AsciiSplitter ascii_;
  WordSplitter words_;
  Buffer<char> filtered_;
  Buffer<char> bytes_;
  Buffer<Token> tokens_;
};

}  // namespace columnar
