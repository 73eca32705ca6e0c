#include "text/part/posting_list.h"

#include <algorithm>

namespace columnar::part {
namespace {

constexpr size_t kDocumentSkipBytes = 2 * sizeof(uint32_t);

// Cuts the skip table off the end of `bytes`.
const char* TakeSkipTable(std::string_view& bytes, size_t table_bytes) {
  if (table_bytes > bytes.size()) ThrowDamaged("a posting list is cut short");
  bytes.remove_suffix(table_bytes);
  return bytes.data() + bytes.size();
}

Input InputFrom(std::string_view bytes, uint32_t offset) {
  Input input(bytes);
  input.Take(offset);
  return input;
}

}  // namespace

void PostingList::Open(const TermInfo& term, bool with_positions) {
  if (term.count == 0 || term.count > documents_)
    ThrowDamaged("a term's document count is out of range");
  term_ = term;
  blocks_ = (term.count - 1) / kDocumentsPerPostingBlock + 1;
  block_ = position_block_ = kNoBlock;
  if (term.is_single) {
    if (term.single.document >= documents_) ThrowDamaged("a document is out of range");
    block_ = position_block_ = 0;
    block_size_ = 1;
    block_documents_[0] = term.single.document;
    first_position_[1] = 1;
    positions_.assign(1, term.single.position);
    return;
  }
  const std::string_view bytes = window_.Read(
      term.offset, uint64_t{term.document_bytes} + (with_positions ? term.position_bytes : 0));
  document_bytes_ = bytes.substr(0, term.document_bytes);
  document_skips_ = TakeSkipTable(document_bytes_, (blocks_ - 1) * kDocumentSkipBytes);
  if (!with_positions) return;
  position_bytes_ = bytes.substr(term.document_bytes);
  position_skips_ = TakeSkipTable(position_bytes_, (blocks_ - 1) * sizeof(uint32_t));
}

inline uint32_t PostingList::BlockStart(uint32_t block) const {
  if (block == blocks_) return documents_;
  return block == 0 ? 0
                    : LoadUnaligned<uint32_t>(document_skips_ + (block - 1) * kDocumentSkipBytes);
}

inline uint32_t PostingList::SkipTo(uint32_t block, uint32_t document) const {
  while (block + 1 < blocks_ && BlockStart(block + 1) <= document) ++block;
  return block;
}

void PostingList::DecodeDocuments(uint32_t block) {
  if (block == block_) return;
  block_ = kNoBlock;
  const uint32_t size =
      std::min(kDocumentsPerPostingBlock, term_.count - block * kDocumentsPerPostingBlock);
  const uint32_t offset =
      block == 0 ? 0
                 : LoadUnaligned<uint32_t>(document_skips_ + block * kDocumentSkipBytes -
                                           sizeof(uint32_t));
  uint32_t* documents = block_documents_.data();
  InputFrom(document_bytes_, offset).TakeCodes({documents, size});
  uint64_t next_document = BlockStart(block);
  for (uint32_t i = 0; i < size; ++i) {
    next_document += uint64_t{documents[i]} + 1;
    documents[i] = next_document - 1;
  }
  if (next_document > documents_ ||
      (block + 1 < blocks_ && next_document != BlockStart(block + 1))) {
    ThrowDamaged("a document is out of range");
  }
  block_ = block;
  block_size_ = size;
}

void PostingList::AddDocumentsTo(RowSet& set) {
  for (uint32_t block = 0; block < blocks_; ++block) {
    DecodeDocuments(block);
    for (uint32_t i = 0, size = block_size_; i < size; ++i) set.Add(block_documents_[i]);
  }
}

void PostingList::DecodePositions() {
  position_block_ = kNoBlock;
  const uint32_t offset =
      block_ == 0 ? 0 : LoadUnaligned<uint32_t>(position_skips_ + (block_ - 1) * sizeof(uint32_t));
  Input input = InputFrom(position_bytes_, offset);
  input.TakeCodes({&first_position_[1], block_size_});
  uint64_t total = 0;
  for (uint32_t i = 1; i <= block_size_; ++i) {
    total += uint64_t{first_position_[i]} + 1;
    first_position_[i] = total;
  }
  if (total > kMaxCodedValue) ThrowDamaged("a position count is out of range");
  positions_.resize(total);
  positions_[0] = input.TakeVarint();
  if (total > 1) input.TakeCodes(std::span(positions_).subspan(1));
  uint32_t* positions = positions_.data();
  for (uint32_t place = 0; place < block_size_; ++place) {
    uint32_t i = first_position_[place];
    if (place > 0)
      positions[i] =
          positions[first_position_[place - 1]] + (positions[i] >> 1 ^ -(positions[i] & 1));
    while (++i < first_position_[place + 1]) positions[i] += positions[i - 1] + 1;
  }
  position_block_ = block_;
}

void PostingList::AppendOccurrencesTo(Buffer<Occurrence>& occurrences) {
  for (uint32_t block = 0; block < blocks_; ++block) {
    DecodeDocuments(block);
    if (position_block_ != block) DecodePositions();
    occurrences.resize(occurrences.size() + positions_.size());
    Occurrence* out = occurrences.end() - positions_.size();
    for (uint32_t place = 0, i = 0; place < block_size_; ++place) {
      for (; i < first_position_[place + 1]; ++i) out[i] = {block_documents_[place], positions_[i]};
    }
  }
}

// A position before the document's start wraps around to one that none has.
void PostingList::MarkShifted(std::span<const Occurrence> anchors, int32_t shift, uint8_t mark,
                              uint8_t* marks) {
  size_t next = 0;
  for (uint32_t block = 0; next < anchors.size() && block < blocks_; ++block) {
    block = SkipTo(block, anchors[next].document);
    DecodeDocuments(block);
    for (uint32_t place = 0; place < block_size_ && next < anchors.size(); ++place) {
      const uint32_t document = block_documents_[place];
      if (anchors[next].document < document) {
        next = std::lower_bound(anchors.begin() + next, anchors.end(), Occurrence{document, 0}) -
               anchors.begin();
      }
      for (; next < anchors.size() && anchors[next].document == document; ++next) {
        if (position_block_ != block) DecodePositions();
        marks[next] |= mark * std::binary_search(&positions_[first_position_[place]],
                                                 positions_.data() + first_position_[place + 1],
                                                 anchors[next].position + shift);
      }
    }
  }
}

}  // namespace columnar::part
