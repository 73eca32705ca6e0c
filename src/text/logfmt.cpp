#include "text/logfmt.h"

#include <algorithm>

#include "base/byte_writer.h"
#include "text/cancel_pacer.h"

namespace columnar {
namespace {

bool IsLogfmtSpace(char c) { return static_cast<unsigned char>(c) <= ' '; }

template <typename Test>
std::string_view TakeUntil(std::string_view& text, Test stops) {
  const std::string_view taken(text.begin(), std::find_if(text.begin(), text.end(), stops));
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

bool LogfmtReader::Next() {
  for (CancelPacer pacer; !rest_.empty(); pacer.Step()) {
    TakeUntil(rest_, [](char c) { return !IsLogfmtSpace(c); });
    const std::string_view key =
        TakeUntil(rest_, [](char c) { return IsLogfmtSpace(c) || c == '=' || c == '"'; });
    if (key.empty() || !rest_.starts_with('=')) {
      TakeUntil(rest_, IsLogfmtSpace);
      continue;
    }
    key_ = key;
    is_quoted_ = rest_.starts_with("=\"");
    rest_.remove_prefix(is_quoted_ ? 2 : 1);
    if (!is_quoted_) {
      written_value_ = TakeUntil(rest_, IsLogfmtSpace);
      return true;
    }
    // A line that was cut short ends the value.
    size_t end = 0;
    while (end < rest_.size() && rest_[end] != '"') end += rest_[end] == '\\' ? 2 : 1;
    written_value_ = rest_.substr(0, end);
    rest_.remove_prefix(std::min(end + 1, rest_.size()));
    return true;
  }
  return false;
}

std::string_view LogfmtReader::Value() {
  if (!is_quoted_ || written_value_.find('\\') == std::string_view::npos) return written_value_;
  constexpr std::string_view kEscaped = "\"\\nrt";
  constexpr std::string_view kMeant = "\"\\\n\r\t";
  value_.clear();
  for (size_t at = 0; at < written_value_.size(); ++at) {
    const bool may_escape = written_value_[at] == '\\' && at + 1 < written_value_.size();
    const size_t escape =
        may_escape ? kEscaped.find(written_value_[at + 1]) : std::string_view::npos;
    value_.push_back(escape == std::string_view::npos ? written_value_[at] : kMeant[escape]);
    at += escape != std::string_view::npos;
  }
  return ViewOf(value_);
}

std::optional<std::string_view> LogfmtReader::Find(std::string_view line, std::string_view key) {
  std::optional<std::string_view> value;
  Start(line);
  for (CancelPacer pacer; Next(); pacer.Step()) {
    if (key_ == key) value = Value();
  }
  return value;
}

}  // namespace columnar
