#pragma once

#include <optional>
#include <span>

#include "segment/id_index.h"
#include "segment/segment_file.h"

namespace columnar {

// Turns row ids into positions.
class RowFinder {
 public:
  static constexpr uint32_t kNoPosition = UINT32_MAX;

  explicit RowFinder(SegmentFile& file) : file_(file) {}

  uint32_t Find(RowId id);
  // `ids` ascend.
  void Find(std::span<const RowId> ids, std::span<uint32_t> positions);

  size_t MemoryBytes() const;

 private:
  // Null if the segment has none.
  IdIndex* Index();
  void Decode(uint32_t block);
  uint32_t SearchBlock(uint32_t block, RowId id);
  // Sets the positions of those ids that the block holds, and leaves the others.
  void SearchBlock(uint32_t block, std::span<const RowId> ids, std::span<uint32_t> positions);
  void FindWithIndex(std::span<const RowId> ids, std::span<uint32_t> positions);

  SegmentFile& file_;
  std::optional<IdIndex> index_;
  std::optional<uint32_t> decoded_block_;
  Buffer<RowId> block_ids_;
};

}  // namespace columnar
