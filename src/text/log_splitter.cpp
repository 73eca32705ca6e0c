#include "text/log_splitter.h"

#include "text/cancel_pacer.h"

namespace columnar {

void SplitLogText(std::string_view text, WordRules rules, Buffer<Token>& tokens) {
  constexpr size_t kNowhere = std::string_view::npos;
  size_t run_begin = kNowhere;
  bool run_is_number = false;
  size_t after_number_and_dot = kNowhere;
  size_t after_unspaced = kNowhere;

  const auto end_run = [&](size_t end) {
    if (run_begin == kNowhere) return;
    const bool joined = run_is_number && run_begin == after_number_and_dot;
    tokens.push_back(TokenBetween(run_begin, end, joined ? Token::kJoined : 0));
    if (run_is_number && end < text.size() && text[end] == '.') after_number_and_dot = end + 1;
    run_begin = kNowhere;
  };

  CancelPacer pacer;
  for (size_t at = 0; at < text.size();) {
    pacer.Step();
    const size_t begin = at;
    const LogClass log_class = LogClassOf(NextCharacter(text, at), rules);
    if (log_class == LogClass::kMark && begin == after_unspaced) {
      tokens.back().size += at - begin;
      after_unspaced = at;
    } else if (log_class >= LogClass::kLetter) {
      if (run_begin == kNowhere) {
        run_begin = begin;
        run_is_number = true;
      }
      run_is_number &= log_class == LogClass::kDigit;
    } else {
      end_run(begin);
      if (log_class == LogClass::kSeparator) continue;
      const bool is_unspaced = log_class == LogClass::kUnspaced;
      const bool joined = is_unspaced && begin == after_unspaced;
      tokens.push_back(TokenBetween(begin, at, joined ? Token::kJoined : 0));
      if (is_unspaced) after_unspaced = at;
    }
  }
  end_run(text.size());
}

}  // namespace columnar
