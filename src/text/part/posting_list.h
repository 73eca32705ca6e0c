#pragma once

#include <array>
#include <string_view>

#include "base/buffer.h"
#include "text/part/checked_stream.h"
#include "text/part/layout.h"
#include "text/part/part_bytes.h"
#include "text/row_set.h"

namespace columnar::part {

// Reads one term's postings in one run, decoding only the blocks that it needs.
class PostingList {
 public:
  PostingList(CheckedSource& source, uint32_t run_rows) : window_(source), run_rows_(run_rows) {}

  void Open(const TermInfo& term, bool with_positions);

  void AddRowsTo(RowSet& rows);
  void AppendRowsTo(Buffer<uint32_t>& rows);
  // Removes from the ascending `rows` those that lack the term.
  void Intersect(Buffer<uint32_t>& rows);

  // These need the positions.
  void AppendOccurrencesTo(Buffer<Occurrence>& occurrences);
  // Removes from the ascending `anchors` those that do not have the term `shift` positions on.
  void IntersectShifted(Buffer<Occurrence>& anchors, int32_t shift);
  // The term is in `row`. After Open, rows are asked for in ascending order.
  void AppendPositions(uint32_t row, Buffer<uint32_t>& positions);

 private:
  static constexpr uint32_t kNoBlock = UINT32_MAX;

  // No row of the block is lower than this, and no row of the one before it is as high.
  uint32_t BlockStart(uint32_t block) const;
  // The last block from `block` on that starts at or before `row`.
  uint32_t SkipTo(uint32_t block, uint32_t row) const;
  void DecodeRows(uint32_t block);
  void DecodePositions();
  // Where `row` would be in the decoded block, whose last row is not below it.
  uint32_t PlaceOf(uint32_t row) const;
  // The positions of the block's row i are [FirstPosition(i), FirstPosition(i + 1)).
  uint32_t FirstPosition(uint32_t place) const {
    return has_repeats_ ? first_position_[place] : place;
  }
  bool HasPosition(uint32_t place, uint32_t position) const;
  template <typename Item, typename Test>
  void Filter(Buffer<Item>& items, Test passes);

  Window window_;
  uint32_t run_rows_;
  TermInfo term_;
  uint32_t blocks_ = 0;
  std::string_view row_bytes_;
  std::string_view position_bytes_;
  const char* row_skips_ = nullptr;
  const char* position_skips_ = nullptr;

  uint32_t block_ = kNoBlock;
  uint32_t block_size_ = 0;
  // Padded with the last row, unless the term is single.
  std::array<uint32_t, kRowsPerPostingBlock> block_rows_{};

  uint32_t position_block_ = kNoBlock;
  bool has_repeats_ = false;
  std::array<uint32_t, kRowsPerPostingBlock + 1> first_position_{};
  uint32_t least_position_ = 0;
  Packed positions_;
};

}  // namespace columnar::part
