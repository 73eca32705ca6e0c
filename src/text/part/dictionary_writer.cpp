#include "text/part/dictionary_writer.h"

#include <algorithm>

#include "base/assertion.h"
#include "encoding/compressed_frame.h"
#include "text/part/part_bytes.h"

namespace columnar::part {
namespace {

// A lookup decompresses a page, and reads the directory, which grows as pages shrink.
constexpr size_t kDictionaryPageBytes = 4000;

}  // namespace

void DictionaryWriter::Add(std::string_view term, const TermInfo& info) {
  const bool is_first = entries_.empty() && lengths_.empty();
  COLUMNAR_ASSERT(is_first || ViewOf(previous_) < term);
  size_t shared = SharedPrefixBytes(term, ViewOf(previous_));
  if (lengths_.size() + suffixes_.size() + numbers_.size() >= kDictionaryPageBytes) EndPage();
  if (lengths_.empty()) {
    // The shortest string that is above the last page's terms and not above this one.
    if (!is_first) separators_.append(term.data(), shared + 1);
    ByteWriter(pages_).Varint(info.offset);
    shared = 0;
  }
  previous_.resize(std::max<size_t>(term.size(), 1));
  CopyWithSlack(term.data(), term.size(), previous_.data());
  previous_.resize(term.size());

  const std::string_view suffix = term.substr(shared, term.size() - shared - info.is_cut);
  page_characters_ |= CharactersOf(suffix);
  lengths_.push_back(
      static_cast<char>(std::min<size_t>(shared, 15) << 4 | std::min<size_t>(suffix.size(), 15)));
  if (shared >= 15) ByteWriter(numbers_).Varint(shared - 15);
  if (suffix.size() >= 15) ByteWriter(numbers_).Varint(suffix.size() - 15);
  if (!suffix.empty()) {
    CopyWithSlack(suffix.data(), suffix.size(), ByteWriter(suffixes_).Extend(suffix.size()));
  }
  AddInfo(info);
}

void DictionaryWriter::AddInfo(const TermInfo& info) {
  ByteWriter numbers(numbers_);
  if (form_ == ListForm::kRowsOrGranules) {
    numbers.Varint(uint64_t{info.count - 1} << 4 | uint64_t{info.is_cut} << 3 | info.flags |
                   uint64_t{info.is_exact});
    return;
  }
  const uint64_t document_or_count = info.is_single ? info.single.document : info.count;
  numbers.Varint(document_or_count << 3 | info.flags | uint64_t{info.is_single});
  if (!info.is_single) numbers.Varint(info.document_bytes);
  if (form_ == ListForm::kOccurrences) {
    numbers.Varint(info.is_single ? info.single.position : info.position_bytes);
  }
}

void DictionaryWriter::EndPage() {
  Encoder page(pages_, {codec_});
  for (Buffer<char>* stream : {&lengths_, &suffixes_, &numbers_}) {
    page.Varint(stream->size());
    WriteFrame(ViewOf(*stream), page);
    stream->clear();
  }
  ByteWriter(entries_).Fixed(PageEntry{page_characters_, static_cast<uint32_t>(pages_.size()),
                                       static_cast<uint32_t>(separators_.size())});
  page_characters_ = 0;
}

DictionaryEntry DictionaryWriter::Finish(CheckedWriter& out, uint64_t offset) {
  if (!lengths_.empty()) EndPage();
  const DictionaryEntry entry = {
      .offset = offset,
      .list_bytes = static_cast<uint32_t>(out.size() - offset),
      .page_bytes = static_cast<uint32_t>(pages_.size()),
      .directory_bytes = static_cast<uint32_t>(entries_.size() + separators_.size()),
      .pages = static_cast<uint32_t>(entries_.size() / sizeof(PageEntry))};
  for (const Buffer<char>* bytes : {&pages_, &entries_, &separators_}) out.Append(ViewOf(*bytes));
  return entry;
}

}  // namespace columnar::part
