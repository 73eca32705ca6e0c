#include "table/upkeep/claims.h"

#include "pg/guard.h"
#include "storage/visibility.h"

namespace columnar {

Stamp MaintenanceStamp() {
  return pg::Call([] { return Stamp{GetCurrentTransactionId(), GetCurrentCommandId(true)}; });
}

bool CanRemove(const SegmentEntry& segment, Stamp stamp) {
  if (Stands(segment.removed)) return false;
  // CopyRule goes by the order of xids, so it must not take this for done before the last one.
  return !segment.Has(SegmentEntry::kCompacted) ||
         TransactionIdPrecedesOrEquals(segment.created.xid, stamp.xid);
}

bool ClaimSegment(Relation table, uint64_t id, Stamp stamp, Removal removal) {
  return UpdateSegmentEntry(table, id, [&](SegmentEntry& segment) {
    if (!CanRemove(segment, stamp)) return false;
    segment.removed = stamp;
    segment.flags &= ~SegmentEntry::kExpired;
    if (removal == Removal::kExpire) segment.flags |= SegmentEntry::kExpired;
    return true;
  });
}

void ReleaseSegment(Relation table, uint64_t id, Stamp stamp) {
  UpdateSegmentEntry(table, id, [&](SegmentEntry& segment) {
    if (segment.removed != stamp) return false;
    segment.removed = {};
    return true;
  });
}

void PublishCopy(Relation table, SegmentEntry segment, Stamp stamp) {
  segment.created = stamp;
  segment.flags |= SegmentEntry::kCompacted;
  PutSegmentEntry(table, segment);
}

}  // namespace columnar
