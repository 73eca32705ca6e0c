#pragma once

// Group commit leaves each row in the tail for the snapshots that do not see the new segment yet.
// When one of those lasts, the rows are evicted from the tail all the same, and the segment gets a
// ledger of who inserted them. Such a snapshot then reads them from the segment.

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "storage/directory.h"

namespace columnar {

class Ledger {
 public:
  struct Run {
    IdRange ids;
    Stamp inserted;
  };

  // Of a segment that has one. Cached until the transaction ends.
  static std::shared_ptr<const Ledger> Of(Relation table, const Metapage& meta, uint64_t segment);
  static void ForgetCached();

  static uint64_t BlobOf(uint64_t segment) { return segment | uint64_t{1} << 62; }

  // In the order of ids. The inserter has committed, and is not frozen.
  void Add(RowId id, Stamp inserted);
  // Stores it, and then notes that in the segment's entry.
  void Attach(Relation table, const SegmentEntry& segment) const;

  std::span<const Run> Overlapping(IdRange range) const;
  std::optional<Stamp> InserterOf(RowId id) const;

 private:
  std::vector<Run> runs_;
};

}  // namespace columnar
