#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "storage/metapage.h"
#include "storage/visibility.h"
#include "table/read/row_version.h"

namespace columnar {

class SegmentReader;

// One copy of a row.
struct StoredRow {
  // Its `deleted` is the mark's stamp if that stands, and otherwise `expired`.
  RowVersion version;
  Stamp expired;
  std::shared_ptr<SegmentReader> segment;  // null for the tail
  uint64_t segment_id = 0;
  uint32_t position = 0;
  std::string record;

  void Store(Relation table, TupleTableSlot* slot) const;
};

// Looks up one row, in the table as it is when the locator is made.
class RowLocator {
 public:
  RowLocator(Relation table, const ItemPointerData& tid);
  RowLocator(Relation table, RowId id);

  // kNoRowId if no row has had the TID.
  RowId id() const { return id_; }
  uint64_t directory_version() const { return meta_.directory_version; }

  std::optional<StoredRow> Find(const CopyRule& rule) const;
  // The row if it satisfies `snapshot`, with what serializable isolation asks of such a read.
  std::optional<StoredRow> Fetch(Snapshot snapshot) const;

  // The retention run that is deleting the row, in whichever copy.
  Stamp Expiry(const CopyRule& rule) const;

  // If no snapshot can see the row, the newest xid on which that rests, which may be invalid. The
  // row must have been written. `is_old` says whether every snapshot sees a committed xid.
  std::optional<TransactionId> DeadSince(const CopyRule& rule,
                                         const std::function<bool(TransactionId)>& is_old) const;

 private:
  void ReadMark();
  bool FindInTail(const CopyRule& rule, StoredRow& row) const;
  bool FindInSegments(const CopyRule& rule, StoredRow& row) const;
  bool FindInSegment(const CopyRule& rule, const SegmentEntry& segment, StoredRow& row) const;
  // Whether the row may have been evicted from the tail since the metapage was read.
  bool IsOutdated() const;
  // Calls `visit` with the segments that may hold the row, until it returns true.
  template <typename Visit>
  bool AnyCandidate(const Directory& directory, Visit&& visit) const;
  bool Holds(const SegmentEntry& segment) const;

  Relation table_;
  Metapage meta_;
  RowId id_;
  Stamp deleted_;
};

}  // namespace columnar
