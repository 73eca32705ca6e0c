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

uint32_t RowOfItem(uint32_t row) { return row; }
uint32_t RowOfItem(Occurrence occurrence) { return occurrence.row; }

}  // namespace

void PostingList::Open(const TermInfo& term, bool with_positions) {
  if (term.rows == 0 || term.rows > run_rows_) ThrowDamaged("a term's row count is out of range");
  term_ = term;
  blocks_ = (term.rows - 1) / kRowsPerPostingBlock + 1;
  block_ = position_block_ = kNoBlock;
  if (term.is_single) {
    if (term.single.row >= run_rows_) ThrowDamaged("a row is out of range");
    static constexpr std::array<char, sizeof(uint64_t)> kNoBits = {};
    block_ = position_block_ = 0;
    block_size_ = 1;
    block_rows_[0] = term.single.row;
    has_repeats_ = false;
    least_position_ = term.single.position;
    positions_ = {kNoBits.data(), 0};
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
  return block == 0 ? 0 : LoadUnaligned<uint32_t>(row_skips_ + (block - 1) * kRowSkipBytes);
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
      block == 0 ? 0
                 : LoadUnaligned<uint32_t>(row_skips_ + block * kRowSkipBytes - sizeof(uint32_t));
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
  std::fill(rows + size, rows + kRowsPerPostingBlock, rows[size - 1]);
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

// A binary search without branches, so one row's search does not wait for another's.
inline uint32_t PostingList::PlaceOf(uint32_t row) const {
  if (block_size_ == 1) return 0;
  uint32_t place = 0;
#pragma GCC unroll 7
  for (uint32_t step = kRowsPerPostingBlock / 2; step > 0; step /= 2) {
    place += step & -static_cast<uint32_t>(block_rows_[place + step - 1] < row);
  }
  return place;
}

template <typename Item, typename Test>
void PostingList::Filter(Buffer<Item>& items, Test passes) {
  Item* kept = items.begin();
  const Item* next = items.begin();
  const Item* const end = items.end();
  for (uint32_t block = 0; next != end && block < blocks_; ++block) {
    block = SkipTo(block, RowOfItem(*next));
    DecodeRows(block);
    const uint32_t last_row = block_rows_[block_size_ - 1];
    for (; next != end && RowOfItem(*next) <= last_row; ++next) {
      const Item item = *next;
      *kept = item;
      kept += passes(item, PlaceOf(RowOfItem(item)));
    }
  }
  items.resize(kept - items.begin());
}

void PostingList::Intersect(Buffer<uint32_t>& rows) {
  Filter(rows, [this](uint32_t row, uint32_t place) { return block_rows_[place] == row; });
}

void PostingList::DecodePositions() {
  position_block_ = kNoBlock;
  const uint32_t offset =
      block_ == 0 ? 0 : LoadUnaligned<uint32_t>(position_skips_ + (block_ - 1) * sizeof(uint32_t));
  Input input = InputFrom(position_bytes_, offset);
  const Packed repeats = input.TakePacked(block_size_);
  has_repeats_ = repeats.width != 0;
  uint64_t total = has_repeats_ ? 0 : block_size_;
  for (uint32_t i = 0; has_repeats_ && i < block_size_; ++i) {
    total += uint64_t{repeats[i]} + 1;
    first_position_[i + 1] = total;
  }
  least_position_ = input.TakeVarint();
  positions_ = input.TakePacked(total);
  // A row's positions differ, so only rows with one each can take no bits.
  if (total > UINT32_MAX || (positions_.width == 0 && total != block_size_)) {
    ThrowDamaged("a position count is out of range");
  }
  position_block_ = block_;
}

inline bool PostingList::HasPosition(uint32_t place, uint32_t position) const {
  const uint32_t wanted = position - least_position_;
  uint32_t first = FirstPosition(place);
  for (uint32_t end = FirstPosition(place + 1); end - first > 1;) {
    const uint32_t middle = first + (end - first) / 2;
    (positions_[middle] <= wanted ? first : end) = middle;
  }
  return positions_[first] == wanted;
}

void PostingList::AppendOccurrencesTo(Buffer<Occurrence>& occurrences) {
  for (uint32_t block = 0; block < blocks_; ++block) {
    DecodeRows(block);
    if (position_block_ != block) DecodePositions();
    occurrences.resize(occurrences.size() + FirstPosition(block_size_));
    Occurrence* out = occurrences.end() - FirstPosition(block_size_);
    for (uint32_t place = 0, i = 0; place < block_size_; ++place) {
      for (const uint32_t end = FirstPosition(place + 1); i < end; ++i) {
        out[i] = {block_rows_[place], least_position_ + positions_[i]};
      }
    }
  }
}

// A position before the row's start wraps around to one that no row has.
void PostingList::IntersectShifted(Buffer<Occurrence>& anchors, int32_t shift) {
  Filter(anchors, [this, shift](Occurrence anchor, uint32_t place) {
    if (position_block_ != block_) DecodePositions();
    const bool has_position = HasPosition(place, anchor.position + shift);
    return has_position & (block_rows_[place] == anchor.row);
  });
}

void PostingList::AppendPositions(uint32_t row, Buffer<uint32_t>& positions) {
  DecodeRows(SkipTo(position_block_ == kNoBlock ? 0 : position_block_, row));
  if (position_block_ != block_) DecodePositions();
  const uint32_t place = std::min(PlaceOf(row), block_size_ - 1);
  for (uint32_t i = FirstPosition(place), end = FirstPosition(place + 1); i < end; ++i) {
    positions.push_back(least_position_ + positions_[i]);
  }
}

}  // namespace columnar::part
