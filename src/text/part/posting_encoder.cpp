#include "text/part/posting_encoder.h"

#include <algorithm>
#include <array>

#include "base/assertion.h"

namespace columnar::part {

uint32_t PostingEncoder::Encode(std::span<const Occurrence> occurrences, bool with_positions) {
  COLUMNAR_ASSERT(!occurrences.empty() && std::is_sorted(occurrences.begin(), occurrences.end()));
  for (Buffer<char>* bytes :
       {&document_bytes_, &position_bytes_, &document_skips_, &position_skips_}) {
    bytes->clear();
  }
  uint32_t documents = 0;
  uint32_t next_document = 0;
  for (size_t at = 0; at < occurrences.size();) {
    if (at > 0) {
      ByteWriter(document_skips_).Fixed(next_document);
      ByteWriter(document_skips_).Fixed(static_cast<uint32_t>(document_bytes_.size()));
      if (with_positions)
        ByteWriter(position_skips_).Fixed(static_cast<uint32_t>(position_bytes_.size()));
    }
    std::array<uint32_t, kDocumentsPerPostingBlock> gaps;
    std::array<uint32_t, kDocumentsPerPostingBlock> repeats;
    const size_t block_begin = at;
    uint32_t count = 0;
    for (; at < occurrences.size(); ++at) {
      const uint32_t document = occurrences[at].document;
      if (document < next_document) {
        ++repeats[count - 1];
        continue;
      }
      if (count == kDocumentsPerPostingBlock) break;
      gaps[count] = document - next_document;
      repeats[count++] = 0;
      next_document = document + 1;
    }
    documents += count;
    PutCodes(document_bytes_, {gaps.data(), count});
    if (with_positions) {
      PutPositionBlock(occurrences.subspan(block_begin, at - block_begin), {repeats.data(), count});
    }
  }
  document_bytes_.append(document_skips_.data(), document_skips_.size());
  position_bytes_.append(position_skips_.data(), position_skips_.size());
  return documents;
}

// Neighbouring shapes mostly have a word in the same place.
void PostingEncoder::PutPositionBlock(std::span<const Occurrence> occurrences,
                                      std::span<const uint32_t> repeats) {
  positions_.resize(occurrences.size());
  uint32_t first_position = 0;
  for (size_t i = 0; i < occurrences.size(); ++i) {
    const auto [document, position] = occurrences[i];
    if (i > 0 && occurrences[i - 1].document == document) {
      positions_[i] = position - occurrences[i - 1].position - 1;
    } else {
      const auto change = static_cast<int32_t>(position - std::exchange(first_position, position));
      positions_[i] = change << 1 ^ change >> 31;
    }
  }
  PutCodes(position_bytes_, repeats);
  ByteWriter(position_bytes_).Varint(occurrences[0].position);
  if (positions_.size() > 1) PutCodes(position_bytes_, std::span(positions_).subspan(1));
}

}  // namespace columnar::part
