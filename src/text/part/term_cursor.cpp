#include "text/part/term_cursor.h"

namespace columnar::part {

TermCursor::TermCursor(CheckedSource& source, const RunEntry& run, bool with_positions)
    : run_(run), with_positions_(with_positions), directory_window_(source), page_window_(source) {
  Input directory(directory_window_.Read(run.directory_offset, run.directory_bytes));
  entries_ = directory.Take(uint64_t{run.pages} * sizeof(PageEntry));
  separators_ = directory.rest();
  term_.reserve(Buffer<char>::kSlackBytes);
}

std::string_view TermCursor::SeparatorOf(uint32_t page) const {
  const uint32_t begin = page == 0 ? 0 : EntryOf(page - 1).separator_end;
  const uint32_t end = EntryOf(page).separator_end;
  if (begin > end || end > separators_.size()) ThrowDamaged("a separator is out of range");
  return separators_.substr(begin, end - begin);
}

bool TermCursor::Seek(std::string_view target) {
  uint32_t page = 0;
  for (uint32_t end = run_.pages; page + 1 < end;) {
    const uint32_t middle = page + (end - page) / 2;
    (SeparatorOf(middle) <= target ? page : end) = middle;
  }
  if ((page != page_ || target < term()) && !OpenPage(page)) return false;
  while (term() < target) {
    if (!Next()) return false;
  }
  return true;
}

bool TermCursor::OpenPage(uint32_t page) {
  if (page >= run_.pages) return false;
  const uint32_t begin = page == 0 ? 0 : EntryOf(page - 1).page_end;
  const uint32_t end = EntryOf(page).page_end;
  if (begin >= end) ThrowDamaged("a dictionary page is out of range");
  page_ = kNoPage;
  input_ = Input(page_window_.Read(run_.dictionary_offset + begin, end - begin));
  page_ = page;
  term_.clear();
  info_ = {.offset = input_.TakeVarint()};
  return DecodeTerm();
}

bool TermCursor::DecodeTerm() {
  Input input = input_;
  const uint8_t lengths = input.TakeByte();
  uint64_t shared = lengths >> 4;
  uint64_t suffix_size = lengths & 15;
  if (shared == 15) shared += input.TakeVarint();
  if (suffix_size == 15) suffix_size += input.TakeVarint();
  if (shared > term_.size()) ThrowDamaged("a term's prefix is too long");
  const char* suffix = input.Take(suffix_size);
  term_.resize(shared + suffix_size);
  // One fixed-size move is cheaper than an exact one, and both buffers have slack.
  constexpr size_t kShortSuffix = 16;
  if (suffix_size <= kShortSuffix && !kSlackIsPoisoned) {
    std::memcpy(term_.data() + shared, suffix, kShortSuffix);
  } else {
    std::memcpy(term_.data() + shared, suffix, suffix_size);
  }

  const uint64_t head = input.TakeVarint();
  const bool is_single = (head & 1) != 0;
  const uint32_t row_bytes = is_single ? 0 : input.TakeVarint();
  const uint32_t position_field = with_positions_ ? input.TakeVarint() : 0;
  info_.offset += uint64_t{info_.row_bytes} + info_.position_bytes;
  info_.rows = is_single ? 1 : head >> 2;
  info_.recased = (head & 2) != 0;
  info_.is_single = is_single;
  info_.single = {static_cast<uint32_t>(head >> 2), position_field};
  info_.row_bytes = row_bytes;
  info_.position_bytes = is_single ? 0 : position_field;
  input_ = input;
  return true;
}

}  // namespace columnar::part
