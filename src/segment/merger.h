#pragma once

#include <functional>
#include <span>

#include "base/column.h"
#include "segment/segment_spec.h"

namespace columnar {

// A run of sorted rows, a block at a time. Only NextBlock is needed; the others save memory and
// time.
class MergeSource {
 public:
  virtual ~MergeSource() = default;

  // Moves to the next block, which may be empty, or returns false at the end. Gives `block` its ids
  // and all its columns, flat or dictionary; those that are not sort keys may be left to Complete.
  virtual bool NextBlock(RowBatch& block) = 0;

  // Fills in what NextBlock left out. Called at most once a block, when its first row is due.
  virtual void Complete(RowBatch& /*block*/) {}

  // Offers a block, at least half full, that no other source's rows fall into; all rows before it
  // have been emitted. Returns true if the source has sent it to the output itself, as with
  // SegmentWriter::CopyBlock. Otherwise Complete is called and the block is emitted as usual.
  virtual bool PassThrough(RowBatch& /*block*/) { return false; }
};

// Merges `sources` by `keys` and then row id, and calls `emit` with each block of the result. Holds
// one block's keys for each source, and a whole block for each source that overlaps the current
// row.
void MergeSorted(std::span<MergeSource* const> sources, std::span<const SortKey> keys,
                 const std::function<void(const RowBatch&)>& emit);

}  // namespace columnar
