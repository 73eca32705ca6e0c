#include "text/tokenizer.h"

#include "base/assertion.h"
#include "text/cancel_pacer.h"
#include "text/characters.h"
#include "text/log_splitter.h"

namespace columnar {

std::span<const Token> Tokenizer::Tokenize(std::string_view text) {
  COLUMNAR_ASSERT(text.size() <= size_t{1} << 30);
  Split(analysis_.has_char_filter() ? ApplyCharFilter(text) : text);
  if (!analysis_.stopwords().empty() || analysis_.rules() == WordRules::kVersion1) FilterWords();
  return {tokens_.data(), tokens_.size()};
}

void Tokenizer::FilterWords() {
  Token* kept = tokens_.begin();
  CancelPacer pacer;
  for (size_t at = 0; at < tokens_.size();) {
    pacer.Step();
    size_t first = at;
    const Token word = NextWord(tokens_, at);
    if (analysis_.IsStopword(TextOf(word))) continue;
    if (analysis_.rules() == WordRules::kVersion1) {
      *kept++ = word;
    } else {
      while (first < at) *kept++ = tokens_[first++];
    }
  }
  tokens_.resize(kept - tokens_.begin());
}

std::string_view Tokenizer::ApplyCharFilter(std::string_view text) {
  filtered_.resize(text.size());
  char* out = filtered_.data();
  CancelPacer pacer;
  for (size_t at = 0; at < text.size();) {
    pacer.Step();
    size_t begin = at;
    if (analysis_.Filters(NextCharacter(text, at))) {
      *out++ = ' ';
    } else {
      while (begin < at) *out++ = text[begin++];
    }
  }
  return {filtered_.data(), static_cast<size_t>(out - filtered_.data())};
}

void Tokenizer::Split(std::string_view text) {
  const Parser parser = analysis_.parser();
  if (parser == Parser::kLog || parser == Parser::kEnglish) {
    const bool is_ascii = ascii_.Classify(text, analysis_.lower_case(), bytes_);
    if (is_ascii || parser == Parser::kEnglish) {
      ascii_.Split(bytes_, /*join_numbers=*/parser == Parser::kLog, tokens_);
      return;
    }
  }
  tokens_.clear();
  if (parser == Parser::kLog) {
    SplitLogText(text, analysis_.rules(), tokens_);
  } else if (parser != Parser::kNone) {
    words_.Split(text, /*use_dictionary=*/parser == Parser::kChinese, tokens_);
  } else if (!text.empty()) {
    tokens_.push_back(TokenBetween(0, text.size()));
  }
  CopyTokensFrom(text);
}

// Makes the tokens, which point into `text`, point at their final form in bytes_.
void Tokenizer::CopyTokensFrom(std::string_view text) {
  bytes_.clear();
  if (!analysis_.lower_case()) {
    bytes_.append(text.data(), text.size());
    return;
  }
  // At worst, lower-casing turns two bytes into three.
  bytes_.resize(text.size() + text.size() / 2);
  char* const base = bytes_.data();
  size_t size = 0;
  CancelPacer pacer;
  uint32_t previous_end = 0;
  for (Token& token : tokens_) {
    if (token.is_joined() && token.offset > previous_end) base[size++] = '.';
    previous_end = token.end();
    const size_t begin = size;
    const std::string_view word = text.substr(token.offset, token.size);
    uint8_t flags = token.flags;
    for (size_t at = 0; at < word.size();) {
      pacer.Step();
      if (static_cast<uint8_t>(word[at]) < 0x80) {
        if (IsAsciiUpper(word[at])) flags |= Token::kRecased;
        base[size++] = AsciiLower(word[at++]);
        continue;
      }
      const size_t from = at;
      const char32_t character = NextMultibyteCharacter(word, at);
      const char32_t folded = FoldedCase(character, analysis_.rules());
      if (folded != character) flags |= Token::kAltered;
      size += folded == character ? word.copy(base + size, at - from, from)
                                  : Utf8Character(folded).view().copy(base + size, 4);
    }
    token = TokenBetween(begin, size, flags);
  }
}

}  // namespace columnar
