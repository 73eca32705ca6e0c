#include "text/log_splitter.h"

#include "text/cancel_pacer.h"
#include "text/characters.h"

namespace columnar {

void SplitLogText(std::string_view text, Buffer<Token>& tokens) {
  constexpr size_t kNowhere = std::string_view::npos;
  size_t run_begin = kNowhere;
  bool run_is_number = false;
  size_t joining_begin = kNowhere;  // just after a number and a dot

  const auto end_run = [&](size_t end) {
    if (run_begin == kNowhere) return;
    if (run_is_number && run_begin == joining_begin) {
      tokens.back() = TokenBetween(tokens.back().offset, end);
    } else {
      tokens.push_back(TokenBetween(run_begin, end));
    }
    if (run_is_number && end < text.size() && text[end] == '.') joining_begin = end + 1;
    run_begin = kNowhere;
  };

  CancelPacer pacer;
  for (size_t at = 0; at < text.size();) {
    pacer.Step();
    const size_t begin = at;
    const LogClass log_class = LogClassOf(NextCharacter(text, at));
    if (log_class == LogClass::kLetter || log_class == LogClass::kDigit) {
      if (run_begin == kNowhere) {
        run_begin = begin;
        run_is_number = true;
      }
      run_is_number &= log_class == LogClass::kDigit;
    } else {
      end_run(begin);
      if (log_class == LogClass::kHan) tokens.push_back(TokenBetween(begin, at));
    }
  }
  end_run(text.size());
}

}  // namespace columnar
