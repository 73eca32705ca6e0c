#include "text/part/posting_encoder.h"

#include <algorithm>
#include <array>

#include "base/assertion.h"

namespace columnar::part {

uint32_t PostingEncoder::Encode(std::span<const Occurrence> occurrences, bool with_positions) {
  COLUMNAR_ASSERT(!occurrences.empty() && std::is_sorted(occurrences.begin(), occurrences.end()));
  for (Buffer<char>* bytes : {&row_bytes_, &position_bytes_, &row_skips_, &position_skips_}) {
    bytes->clear();
  }
  uint32_t rows = 0;
  uint32_t next_row = 0;
  for (size_t at = 0; at < occurrences.size();) {
    if (at > 0) {
      ByteWriter(row_skips_).Fixed(next_row);
      ByteWriter(row_skips_).Fixed(static_cast<uint32_t>(row_bytes_.size()));
      if (with_positions)
        ByteWriter(position_skips_).Fixed(static_cast<uint32_t>(position_bytes_.size()));
    }
    std::array<uint32_t, kRowsPerPostingBlock> gaps;
    std::array<uint32_t, kRowsPerPostingBlock> repeats;
    const size_t block_begin = at;
    uint32_t count = 0;
    for (; at < occurrences.size(); ++at) {
      const uint32_t row = occurrences[at].row;
      if (row < next_row) {
        ++repeats[count - 1];
        continue;
      }
      if (count == kRowsPerPostingBlock) break;
      gaps[count] = row - next_row;
      repeats[count++] = 0;
      next_row = row + 1;
    }
    rows += count;
    PutPacked(row_bytes_, {gaps.data(), count});
    if (with_positions) {
      PutPositionBlock(occurrences.subspan(block_begin, at - block_begin), {repeats.data(), count});
    }
  }
  row_bytes_.append(row_skips_.data(), row_skips_.size());
  position_bytes_.append(position_skips_.data(), position_skips_.size());
  return rows;
}

// Lines from one template have a word in the same place, which then takes no bits at all.
void PostingEncoder::PutPositionBlock(std::span<const Occurrence> occurrences,
                                      std::span<const uint32_t> repeats) {
  uint32_t least = UINT32_MAX;
  for (const Occurrence& occurrence : occurrences) least = std::min(least, occurrence.position);
  positions_.resize(occurrences.size());
  uint32_t* positions = positions_.data();
  for (const Occurrence& occurrence : occurrences) *positions++ = occurrence.position - least;
  PutPacked(position_bytes_, repeats);
  ByteWriter(position_bytes_).Varint(least);
  PutPacked(position_bytes_, {positions_.data(), positions_.size()});
}

}  // namespace columnar::part
