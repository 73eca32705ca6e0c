#pragma once

#include <span>
#include <string_view>

#include "base/buffer.h"
#include "text/part/layout.h"
#include "text/part/part_bytes.h"

namespace columnar::part {

// Encodes one term's postings: its documents, and apart from them its positions, in blocks of 128
// documents.
class PostingEncoder {
 public:
  // `occurrences` are sorted and not empty. Returns how many documents they are in.
  uint32_t Encode(std::span<const Occurrence> occurrences, bool with_positions);

  std::string_view document_bytes() const { return ViewOf(document_bytes_); }
  std::string_view position_bytes() const { return ViewOf(position_bytes_); }

 private:
  void PutPositionBlock(std::span<const Occurrence> occurrences, std::span<const uint32_t> repeats);

  Buffer<char> document_bytes_;
  Buffer<char> position_bytes_;
  Buffer<char> document_skips_;
  Buffer<char> position_skips_;
  Buffer<uint32_t> positions_;
};

}  // namespace columnar::part
