#pragma once

#include <optional>
#include <span>

#include "segment/segment_file.h"

namespace columnar {

// Turns row ids into positions.
class RowFinder {
 public:
  static constexpr uint32_t kNoPosition = UINT32_MAX;

  explicit RowFinder(SegmentFile& file) : file_(file) {}

  // `ids` ascend.
  void Find(std::span<const RowId> ids, std::span<uint32_t> positions);

  size_t MemoryBytes() const { return block_ids_.capacity() * sizeof(RowId); }

 private:
  void SearchBlock(uint32_t block, std::span<const RowId> ids, std::span<uint32_t> positions);

  SegmentFile& file_;
  std::optional<uint32_t> decoded_block_;
  Buffer<RowId> block_ids_;
};

}  // namespace columnar
