#pragma once

#include "base/column.h"
#include "pg/postgres.h"

namespace columnar {

inline constexpr RowId kNoRowId = UINT64_MAX;

// Bitmap scans and GIN allow no more offsets than a heap page has.
inline constexpr uint64_t kRowsPerTidBlock = MaxHeapTuplesPerPage;
// A TID is the row id modulo this.
inline constexpr uint64_t kTidCapacity = kRowsPerTidBlock * MaxBlockNumber;

// The ids from `begin` up to, but without, `end`.
struct IdRange {
  RowId begin = 0;
  RowId end = 0;
};

inline constexpr IdRange kAllRowIds = {0, kNoRowId};

inline ItemPointerData TidOf(RowId id) {
  const uint64_t index = id % kTidCapacity;
  ItemPointerData tid;
  ItemPointerSet(&tid, static_cast<BlockNumber>(index / kRowsPerTidBlock),
                 static_cast<OffsetNumber>(index % kRowsPerTidBlock + FirstOffsetNumber));
  return tid;
}

// The latest id below `next_id` that has this TID, or kNoRowId.
inline RowId RowIdOf(const ItemPointerData& tid, RowId next_id) {
  const uint64_t block = ItemPointerGetBlockNumberNoCheck(&tid);
  const uint64_t offset = ItemPointerGetOffsetNumberNoCheck(&tid);
  if (offset < FirstOffsetNumber || offset > kRowsPerTidBlock || block >= MaxBlockNumber) {
    return kNoRowId;
  }
  const uint64_t index = block * kRowsPerTidBlock + offset - FirstOffsetNumber;
  if (index >= next_id) return kNoRowId;
  return index + (next_id - 1 - index) / kTidCapacity * kTidCapacity;
}

}  // namespace columnar
