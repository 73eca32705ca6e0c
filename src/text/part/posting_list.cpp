#include "text/part/posting_list.h"

#include <algorithm>

namespace columnar::part {
namespace {

constexpr size_t kRowSkipBytes = 2 * sizeof(uint32_t);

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
  if (term.rows == 0 || term.rows > run_rows_) ThrowDamaged("a term's row count is out of range");
  term_ = term;
  blocks_ = (term.rows - 1) / kRowsPerPostingBlock + 1;
  block_ = position_block_ = kNoBlock;
  if (term.is_single) {
    if (term.single.row >= run_rows_) ThrowDamaged("a row is out of range");
    block_ = 0;
    block_size_ = 1;
    block_rows_[0] = term.single.row;
    return;
  }
  const std::string_view bytes = window_.Read(
      term.offset, uint64_t{term.row_bytes} + (with_positions ? term.position_bytes : 0));
  row_bytes_ = bytes.substr(0, term.row_bytes);
  row_skips_ = TakeSkipTable(row_bytes_, (blocks_ - 1) * kRowSkipBytes);
  if (!with_positions) return;
  position_bytes_ = bytes.substr(term.row_bytes);
  position_skips_ = TakeSkipTable(position_bytes_, (blocks_ - 1) * sizeof(uint32_t));
}

inline uint32_t PostingList::BlockStart(uint32_t block) const {
  if (block == blocks_) return run_rows_;
  return block == 0 ? 0 : Load<uint32_t>(row_skips_ + (block - 1) * kRowSkipBytes);
}

inline uint32_t PostingList::SkipTo(uint32_t block, uint32_t row) const {
  while (block + 1 < blocks_ && BlockStart(block + 1) <= row) ++block;
  return block;
}

void PostingList::DecodeRows(uint32_t block) {
  if (block == block_) return;
  block_ = kNoBlock;
  const uint32_t size = std::min(kRowsPerPostingBlock, term_.rows - block * kRowsPerPostingBlock);
  const uint32_t offset =
      block == 0 ? 0 : Load<uint32_t>(row_skips_ + block * kRowSkipBytes - sizeof(uint32_t));
  const Packed gaps = InputFrom(row_bytes_, offset).TakePacked(size);
  uint64_t next_row = BlockStart(block);
  uint32_t* rows = block_rows_.data();
  for (uint32_t i = 0; i < size; ++i) {
    next_row += uint64_t{gaps[i]} + 1;
    rows[i] = next_row - 1;
  }
  if (next_row > run_rows_ || (block + 1 < blocks_ && next_row != BlockStart(block + 1))) {
    ThrowDamaged("a row is out of range");
  }
  block_ = block;
  block_size_ = size;
}

void PostingList::AddRowsTo(RowSet& rows) {
  for (uint32_t block = 0; block < blocks_; ++block) {
    DecodeRows(block);
    for (uint32_t i = 0, size = block_size_; i < size; ++i) rows.Add(block_rows_[i]);
  }
}

void PostingList::AppendRowsTo(Buffer<uint32_t>& rows) {
  for (uint32_t block = 0; block < blocks_; ++block) {
    DecodeRows(block);
    rows.append(block_rows_.data(), block_size_);
  }
}

void PostingList::Intersect(Buffer<uint32_t>& rows) {
  uint32_t* kept = rows.begin();
  const uint32_t* wanted = rows.begin();
  const uint32_t* const wanted_end = rows.end();
  for (uint32_t block = 0; wanted != wanted_end && block < blocks_; ++block) {
    block = SkipTo(block, *wanted);
    DecodeRows(block);
    const uint32_t* const present = block_rows_.data();
    const uint32_t last = present[block_size_ - 1];
    std::fill(block_rows_.begin() + block_size_, block_rows_.end(), last);
    for (; wanted != wanted_end && *wanted <= last; ++wanted) {
      // A binary search without branches; one row's search does not wait for another's.
      const uint32_t row = *wanted;
      uint32_t at = 0;
#pragma GCC unroll 7
      for (uint32_t step = kRowsPerPostingBlock / 2; step > 0; step /= 2) {
        at += step & -static_cast<uint32_t>(present[at + step - 1] < row);
      }
      *kept = row;
      kept += present[at] == row;
    }
  }
  rows.resize(kept - rows.begin());
}

void PostingList::DecodePositions() {
  const uint32_t offset =
      block_ == 0 ? 0 : Load<uint32_t>(position_skips_ + (block_ - 1) * sizeof(uint32_t));
  Input input = InputFrom(position_bytes_, offset);
  const Packed repeats = input.TakePacked(block_size_);
  uint64_t total = 0;
  for (uint32_t i = 0; i < block_size_; ++i) {
    total += repeats.width == 0 ? 1 : uint64_t{repeats[i]} + 1;
    first_position_[i + 1] = total;
  }
  least_position_ = input.TakeVarint();
  positions_ = input.TakePacked(total);
  // A row's positions differ, so only rows with one each can take no bits.
  if (total > UINT32_MAX || (positions_.width == 0 && total != block_size_)) {
    ThrowDamaged("a position count is out of range");
  }
  position_block_ = block_;
  position_cursor_ = 0;
}

void PostingList::AppendPositions(uint32_t row, Buffer<uint32_t>& positions) {
  if (term_.is_single) {
    positions.push_back(term_.single.position);
    return;
  }
  DecodeRows(SkipTo(position_block_ == kNoBlock ? 0 : position_block_, row));
  if (position_block_ != block_) DecodePositions();
  uint32_t at = position_cursor_;
  while (at + 1 < block_size_ && block_rows_[at] < row) ++at;
  position_cursor_ = at;
  for (uint32_t i = first_position_[at], end = first_position_[at + 1]; i < end; ++i) {
    positions.push_back(least_position_ + positions_[i]);
  }
}

}  // namespace columnar::part
