#pragma once

#include <bitset>
#include <map>

#include "storage/row_id.h"

namespace columnar {

// A bit for each id of a range. When it outgrows its memory it shortens the range, and the caller
// makes another pass for the rest.
class RowIdSet {
 public:
  RowIdSet(IdRange range, size_t max_bytes);

  IdRange range() const { return range_; }
  bool Covers(RowId id) const { return id >= range_.begin && id < range_.end; }

  // These ignore what is outside the range.
  void Add(RowId id);
  void Add(IdRange ids);
  void Remove(RowId id);

  bool Contains(RowId id) const;

 private:
  static constexpr RowId kIdsPerChunk = RowId{1} << 15;
  using Chunk = std::bitset<kIdsPerChunk>;

  // Null if `id` is not, or no longer, in the range.
  Chunk* ChunkFor(RowId id);

  IdRange range_;
  size_t max_chunks_;
  std::map<RowId, Chunk> chunks_;
  RowId last_number_ = kNoRowId;
  Chunk* last_chunk_ = nullptr;
};

}  // namespace columnar
