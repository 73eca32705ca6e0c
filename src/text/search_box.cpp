#include "text/search_box.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/cancel.h"
#include "text/characters.h"

namespace columnar {
namespace {

bool IsBoxSpace(char32_t c) { return c <= ' ' || u_isUWhiteSpace(static_cast<UChar32>(c)); }
// Phones and chat programs curl them.
bool IsBoxQuote(char32_t c) { return c == '"' || c == U'“' || c == U'”' || c == U'„'; }

// Where a function gives nothing, the text held no word, and is as if it had not been typed.
class SearchBoxParser {
 public:
  SearchBoxParser(std::string_view text, const PhraseMaker& make_phrase)
      : text_(text), make_phrase_(make_phrase) {}

  // Up to the parenthesis that closes the group, or the end.
  std::optional<QueryNode> Group() {
    std::vector<QueryNode> alternatives;
    std::vector<QueryNode> required;
    const auto end_alternative = [&] {
      if (!required.empty()) alternatives.push_back(QueryNode::AllOf(std::exchange(required, {})));
    };
    bool negated = false;
    while (SkipSpaces() && !(depth_ > 0 && Take(')'))) {
      CheckForCancel();
      if (TakeOperator("OR")) {
        end_alternative();
        negated = false;
      } else if (TakeOperator("NOT")) {
        negated = !negated;
      } else if (!TakeOperator("AND")) {
        negated ^= TakeMinus();
        if (std::optional<QueryNode> item = Item()) {
          required.push_back(negated ? QueryNode::Not(std::move(*item)) : std::move(*item));
        }
        negated = false;
      }
    }
    end_alternative();
    if (alternatives.empty()) return std::nullopt;
    return QueryNode::AnyOf(std::move(alternatives));
  }

 private:
  // Deeper parentheses are punctuation, which bounds every recursion over a query.
  static constexpr int kMostDepth = 32;

  std::optional<QueryNode> Item() {
    if (depth_ < kMostDepth && Take('(')) {
      ++depth_;
      std::optional<QueryNode> group = Group();
      --depth_;
      return group;
    }
    const std::string_view word = Word();
    QueryNode phrase = make_phrase_(word, word.ends_with('*') || word.ends_with("*\"") ||
                                              word.ends_with("*”") || word.ends_with("*“"));
    if (phrase.MatchesNothing()) return std::nullopt;
    return phrase;
  }

  // It runs on through quotations, as in user="ann lee", and its own parentheses, as in run(x).
  std::string_view Word() {
    const size_t begin = at_;
    bool is_quoted = false;
    size_t open = 0;
    for (size_t next = at_; at_ < text_.size(); at_ = next) {
      const char32_t character = NextCharacter(text_, next);
      is_quoted ^= IsBoxQuote(character);
      if (is_quoted) continue;
      if (IsBoxSpace(character) || (character == ')' && open == 0 && depth_ > 0)) break;
      if (character == '(') ++open;
      if (character == ')' && open > 0) --open;
    }
    return text_.substr(begin, at_ - begin);
  }

  char32_t CharacterAt(size_t at) const {
    return at < text_.size() ? NextCharacter(text_, at) : ' ';
  }

  // Returns whether anything is left.
  bool SkipSpaces() {
    while (at_ < text_.size() && IsBoxSpace(CharacterAt(at_))) NextCharacter(text_, at_);
    return at_ < text_.size();
  }

  bool Take(char expected) {
    if (at_ == text_.size() || text_[at_] != expected) return false;
    ++at_;
    return true;
  }

  bool TakeOperator(std::string_view name) {
    if (!text_.substr(at_).starts_with(name)) return false;
    const char32_t next = CharacterAt(at_ + name.size());
    if (!IsBoxSpace(next) && next != '(' && next != ')') return false;
    at_ += name.size();
    return true;
  }

  // Two of them start a command's option.
  bool TakeMinus() { return CharacterAt(at_ + 1) != '-' && Take('-'); }

  std::string_view text_;
  const PhraseMaker& make_phrase_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

QueryNode ParseSearchBox(std::string_view text, const PhraseMaker& make_phrase) {
  return SearchBoxParser(text, make_phrase).Group().value_or(QueryNode::AllOf({}));
}

}  // namespace columnar
