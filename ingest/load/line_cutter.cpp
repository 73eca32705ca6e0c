#include "ingest/load/line_cutter.h"

namespace columnar::ingest {

bool LineCutter::HasOnlyCr(std::string_view start) {
  return start.find('\n') == std::string_view::npos && start.find('\r') < start.size() - 1;
}

bool LineCutter::Fill(ByteSource& source) {
  constexpr size_t kFillBytes = size_t{256} << 10;
  if (end_offset() - next_.offset > kMostInputBytes) {
    throw Refusal("line " + std::to_string(next_.line_number) + " is longer than " +
                  std::to_string(kMostInputBytes >> 20) + " MB");
  }
  return source.ReadOnto(text_, kFillBytes) > 0;
}

LineCutter::Line LineCutter::Take(size_t end, size_t next) {
  Line line{std::string_view(text_).substr(0, end).substr(next_.offset - kept_from_), next_};
  if (line.text.ends_with('\r')) line.text.remove_suffix(1);
  next_ = {searched_ = kept_from_ + next, next_.line_number + 1};
  return line;
}

std::optional<LineCutter::Line> LineCutter::Next() {
  const size_t from = searched_ - kept_from_;
  size_t end = also_cuts_at_cr_ ? text_.find_first_of("\r\n", from) : text_.find('\n', from);
  // A CR at the very end may be half of a CRLF.
  if (end == std::string::npos || (text_[end] == '\r' && end + 1 == text_.size())) {
    searched_ = kept_from_ + std::min(end, text_.size());
    return {};
  }
  if (text_.compare(end, 2, "\r\n") == 0) ++end;
  return Take(end, end + 1);
}

std::optional<LineCutter::Line> LineCutter::TakeRest() {
  if (next_.offset == end_offset()) return {};
  return Take(text_.size(), text_.size());
}

void LineCutter::Release(uint64_t offset) {
  text_.erase(0, offset - kept_from_);
  kept_from_ = offset;
}

}  // namespace columnar::ingest
