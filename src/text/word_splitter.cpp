#include "text/word_splitter.h"

#include <unicode/ubrk.h>
#include <unicode/utext.h>

#include "base/error.h"
#include "text/cancel_pacer.h"
#include "text/characters.h"

namespace columnar {
namespace {

// A character together with the marks that follow it.
struct Cluster {
  WordClass word_class = WordClass::kOther;
  bool for_dictionary = false;
  size_t end = 0;
};

bool IsWordLetter(WordClass c) { return c == WordClass::kLetter || c == WordClass::kHebrewLetter; }
bool IsWordAlphanumeric(WordClass c) { return IsWordLetter(c) || c == WordClass::kNumber; }
bool IsWordPart(WordClass c) {
  return IsWordAlphanumeric(c) || c == WordClass::kKatakana || c == WordClass::kConnector;
}

bool JoinDirectly(WordClass left, WordClass right) {
  if (!IsWordPart(left) || !IsWordPart(right)) return false;
  return left == WordClass::kConnector || right == WordClass::kConnector ||
         IsWordAlphanumeric(left) == IsWordAlphanumeric(right);
}

bool JoinAcross(WordClass left, WordClass middle, WordClass right) {
  const bool letters = IsWordLetter(left) && IsWordLetter(right);
  const bool numbers = left == WordClass::kNumber && right == WordClass::kNumber;
  switch (middle) {
    case WordClass::kMidLetter:
      return letters;
    case WordClass::kMidNumber:
      return numbers;
    case WordClass::kMidEither:
    case WordClass::kSingleQuote:
      return letters || numbers;
    case WordClass::kDoubleQuote:
      return left == WordClass::kHebrewLetter && right == WordClass::kHebrewLetter;
    default:
      return false;
  }
}

void CheckIcuStatus(UErrorCode status) {
  if (U_SUCCESS(status)) return;
  throw Error(sqlstate::kInternalError,
              Format("ICU could not split text: %s", u_errorName(status)));
}

}  // namespace

class WordSplitter::Scanner {
 public:
  Scanner(WordSplitter& splitter, std::string_view text, bool use_dictionary, Buffer<Token>& tokens)
      : splitter_(splitter), text_(text), use_dictionary_(use_dictionary), tokens_(tokens) {}

  void Run() {
    for (size_t at = 0; at < text_.size();) {
      const Cluster first = ClusterAt(at);
      if (first.for_dictionary) {
        at = ScanWithDictionary(at);
      } else if (IsWordPart(first.word_class)) {
        at = ScanWord(at, first);
      } else {
        if (first.word_class == WordClass::kIdeograph) {
          tokens_.push_back(TokenBetween(at, first.end));
        }
        at = first.end;
      }
    }
  }

 private:
  // ICU cannot be interrupted, and needs memory in proportion to what it is given.
  static constexpr size_t kMaxDictionaryRunBytes = 1 << 16;

  Cluster ClusterAt(size_t at) {
    pacer_.Step();
    Cluster cluster{.end = at};
    if (at == text_.size()) return cluster;
    const char32_t character = NextCharacter(text_, cluster.end);
    cluster.for_dictionary = use_dictionary_ && IsInDictionaryScript(character);
    if (!cluster.for_dictionary) cluster.word_class = WordClassOf(character);
    for (size_t next = cluster.end; next < text_.size(); cluster.end = next) {
      pacer_.Step();
      const char32_t following = NextCharacter(text_, next);
      if (following < 0x80 || WordClassOf(following) != WordClass::kIgnored) break;
    }
    return cluster;
  }

  size_t ScanWord(size_t begin, Cluster last) {
    bool only_connectors = true;
    for (;;) {
      only_connectors &= last.word_class == WordClass::kConnector;
      const Cluster next = ClusterAt(last.end);
      if (JoinDirectly(last.word_class, next.word_class)) {
        last = next;
        continue;
      }
      const Cluster after = ClusterAt(next.end);
      if (JoinAcross(last.word_class, next.word_class, after.word_class)) {
        last = after;
        continue;
      }
      if (last.word_class == WordClass::kHebrewLetter &&
          next.word_class == WordClass::kSingleQuote) {
        last = next;
      }
      if (!only_connectors) tokens_.push_back(TokenBetween(begin, last.end));
      return last.end;
    }
  }

  size_t ScanWithDictionary(size_t begin) {
    size_t end = begin;
    for (Cluster next = ClusterAt(end); next.for_dictionary && end - begin < kMaxDictionaryRunBytes;
         next = ClusterAt(end)) {
      end = next.end;
    }
    pacer_.Step(end - begin);
    UBreakIterator* const iterator = splitter_.DictionaryIterator();
    UErrorCode status = U_ZERO_ERROR;
    UText run = UTEXT_INITIALIZER;
    utext_openUTF8(&run, text_.data() + begin, static_cast<int64_t>(end - begin), &status);
    ubrk_setUText(iterator, &run, &status);
    utext_close(&run);
    CheckIcuStatus(status);
    for (int32_t from = 0, to = ubrk_next(iterator); to != UBRK_DONE;
         from = to, to = ubrk_next(iterator)) {
      // A token for each letter lets 大学 find 清华大学.
      for (size_t at = begin + from; at < begin + to; at = tokens_.back().end()) {
        tokens_.push_back(TokenBetween(at, std::min(ClusterAt(at).end, begin + to),
                                       at > begin + from ? Token::kJoined : 0));
      }
    }
    return end;
  }

  WordSplitter& splitter_;
  std::string_view text_;
  bool use_dictionary_;
  Buffer<Token>& tokens_;
  CancelPacer pacer_;
};

void WordSplitter::CloseIterator::operator()(UBreakIterator* iterator) const {
  ubrk_close(iterator);
}

UBreakIterator* WordSplitter::DictionaryIterator() {
  if (iterator_ == nullptr) {
    UErrorCode status = U_ZERO_ERROR;
    iterator_.reset(ubrk_open(UBRK_WORD, "", nullptr, 0, &status));
    CheckIcuStatus(status);
  }
  return iterator_.get();
}

void WordSplitter::Split(std::string_view text, bool use_dictionary, Buffer<Token>& tokens) {
  Scanner(*this, text, use_dictionary, tokens).Run();
}

}  // namespace columnar
