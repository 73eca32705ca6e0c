#include "text/part/dictionary_writer.h"

#include <algorithm>

#include "base/assertion.h"
#include "text/part/part_bytes.h"

namespace columnar::part {
namespace {

// A lookup decodes half a page on average, and reads the directory, which grows as pages shrink.
constexpr size_t kDictionaryPageBytes = 4000;

}  // namespace

void DictionaryWriter::Add(std::string_view term, const TermInfo& info) {
  COLUMNAR_ASSERT(pages_.empty() || previous_ < term);
  size_t shared =
      std::mismatch(term.begin(), term.end(), previous_.begin(), previous_.end()).first -
      term.begin();
  if (pages_.size() - page_begin_ >= kDictionaryPageBytes) EndPage();
  if (pages_.size() == page_begin_) {
    // The shortest string that is above the last page's terms and not above this one.
    if (page_begin_ > 0) separators_.append(term.data(), shared + 1);
    ByteWriter(pages_).Varint(info.offset);
    shared = 0;
  }
  const std::string_view suffix = term.substr(shared);
  page_characters_ |= CharactersOf(suffix);
  previous_ = term;

  pages_.push_back(
      static_cast<char>(std::min<size_t>(shared, 15) << 4 | std::min<size_t>(suffix.size(), 15)));
  if (shared >= 15) ByteWriter(pages_).Varint(shared - 15);
  if (suffix.size() >= 15) ByteWriter(pages_).Varint(suffix.size() - 15);
  pages_.append(suffix.data(), suffix.size());

  const uint64_t row_or_count = info.is_single ? info.single.row : info.rows;
  ByteWriter(pages_).Varint(row_or_count << 2 | uint64_t{info.recased} << 1 |
                            uint64_t{info.is_single});
  if (!info.is_single) ByteWriter(pages_).Varint(info.row_bytes);
  if (with_positions_) {
    ByteWriter(pages_).Varint(info.is_single ? info.single.position : info.position_bytes);
  }
}

void DictionaryWriter::EndPage() {
  ByteWriter(entries_).Fixed(PageEntry{page_characters_, static_cast<uint32_t>(pages_.size()),
                                       static_cast<uint32_t>(separators_.size())});
  page_begin_ = pages_.size();
  page_characters_ = 0;
}

void DictionaryWriter::Finish(CheckedWriter& out, RunEntry& run) {
  if (pages_.size() > page_begin_) EndPage();
  run.dictionary_offset = out.size();
  out.Append(ViewOf(pages_));
  run.directory_offset = out.size();
  out.Append(ViewOf(entries_));
  out.Append(ViewOf(separators_));
  run.directory_bytes = out.size() - run.directory_offset;
  run.pages = entries_.size() / sizeof(PageEntry);
}

}  // namespace columnar::part
