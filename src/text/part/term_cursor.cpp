#include "text/part/term_cursor.h"

#include "encoding/compressed_frame.h"
#include "text/part/packed_set.h"
#include "text/part/token_terms.h"
#include "text/token.h"

namespace columnar::part {

TermCursor::TermCursor(CheckedSource& source, const DictionaryEntry& dictionary, ListForm form,
                       uint32_t run_rows)
    : dictionary_(dictionary),
      form_(form),
      run_rows_(run_rows),
      directory_window_(source),
      page_window_(source) {
  Input directory(
      directory_window_.Read(dictionary.offset + dictionary.list_bytes + dictionary.page_bytes,
                             dictionary.directory_bytes));
  entries_ = directory.Take(uint64_t{dictionary.pages} * sizeof(PageEntry));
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
  for (uint32_t end = dictionary_.pages; page + 1 < end;) {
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
  if (page >= dictionary_.pages) return false;
  const uint32_t begin = page == 0 ? 0 : EntryOf(page - 1).page_end;
  const uint32_t end = EntryOf(page).page_end;
  if (begin >= end) ThrowDamaged("a dictionary page is out of range");
  page_ = kNoPage;
  ByteReader in(
      page_window_.Read(dictionary_.offset + dictionary_.list_bytes + begin, end - begin));
  next_offset_ = in.Varint() + dictionary_.offset * (form_ == ListForm::kRowsOrGranules ? 8 : 1);
  Buffer<char>* scratch = streams_.data();
  for (Input* stream : {&lengths_, &suffixes_, &numbers_}) {
    // No reading of a value, and so no term, is this much longer than the value.
    const size_t size = in.VarintUpTo(16 * kMaxIndexedValueBytes);
    *stream = Input(CompressedFrame(in).View(size, *scratch++));
  }
  page_ = page;
  term_.clear();
  return DecodeTerm();
}

bool TermCursor::DecodeTerm() {
  const uint8_t lengths = lengths_.TakeByte();
  uint64_t shared = lengths >> 4;
  uint64_t suffix_size = lengths & 15;
  if (shared == 15) shared += numbers_.TakeVarint();
  if (suffix_size == 15) suffix_size += numbers_.TakeVarint();
  if (shared > term_.size()) ThrowDamaged("a term's prefix is too long");
  const char* suffix = suffixes_.Take(suffix_size);
  term_.resize(shared + suffix_size);
  if (suffix_size > 0) CopyWithSlack(suffix, suffix_size, term_.data() + shared);
  DecodeInfo();
  if (info_.is_cut) term_.push_back(kCutMark);
  return true;
}

inline void TermCursor::DecodeInfo() {
  const uint64_t head = numbers_.TakeVarint();
  info_.flags = head & (Token::kRecased | Token::kAltered);
  info_.offset = next_offset_;
  if (form_ == ListForm::kRowsOrGranules) {
    info_.is_exact = (head & 1) != 0;
    info_.is_cut = (head & 8) != 0;
    const uint32_t limit = info_.is_exact ? run_rows_ : GranulesOf(run_rows_);
    if (head >> 4 >= limit) ThrowDamaged("a term's row count is out of range");
    info_.count = (head >> 4) + 1;
    next_offset_ += PackedSetBits(info_.count, limit);
    return;
  }
  info_.is_single = (head & 1) != 0;
  info_.count = info_.is_single ? 1 : head >> 3;
  info_.document_bytes = info_.is_single ? 0 : numbers_.TakeVarint();
  const uint32_t position_field = form_ == ListForm::kOccurrences ? numbers_.TakeVarint() : 0;
  info_.single = {static_cast<uint32_t>(head >> 3), position_field};
  info_.position_bytes = info_.is_single ? 0 : position_field;
  next_offset_ += uint64_t{info_.document_bytes} + info_.position_bytes;
}

}  // namespace columnar::part
