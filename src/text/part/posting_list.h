#pragma once

#include <array>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "text/part/checked_stream.h"
#include "text/part/layout.h"
#include "text/part/part_bytes.h"
#include "text/row_set.h"

namespace columnar::part {

// Reads one term's postings, decoding only the blocks that it needs.
class PostingList {
 public:
  PostingList(CheckedSource& source, uint32_t documents) : window_(source), documents_(documents) {}

  void Open(const TermInfo& term, bool with_positions);

  void AddDocumentsTo(RowSet& set);

  // These need the positions.
  void AppendOccurrencesTo(Buffer<Occurrence>& occurrences);
  // Adds `mark` to the marks of those ascending `anchors` that have the term `shift` positions on.
  void MarkShifted(std::span<const Occurrence> anchors, int32_t shift, uint8_t mark,
                   uint8_t* marks);

 private:
  static constexpr uint32_t kNoBlock = UINT32_MAX;

  // No document of the block is lower than this, and no document of the one before it is as high.
  uint32_t BlockStart(uint32_t block) const;
  // The last block from `block` on that starts at or before `document`.
  uint32_t SkipTo(uint32_t block, uint32_t document) const;
  void DecodeDocuments(uint32_t block);
  void DecodePositions();

  Window window_;
  uint32_t documents_;
  TermInfo term_;
  uint32_t blocks_ = 0;
  std::string_view document_bytes_;
  std::string_view position_bytes_;
  const char* document_skips_ = nullptr;
  const char* position_skips_ = nullptr;

  uint32_t block_ = kNoBlock;
  uint32_t block_size_ = 0;
  std::array<uint32_t, kDocumentsPerPostingBlock> block_documents_{};

  uint32_t position_block_ = kNoBlock;
  // The positions of the block's document i are from first_position_[i] to the next one's.
  std::array<uint32_t, kDocumentsPerPostingBlock + 1> first_position_{};
  Buffer<uint32_t> positions_;
};

}  // namespace columnar::part
