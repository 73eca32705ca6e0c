#pragma once

// Jobs on one table run side by side. A segment belongs to the first that stamps it as removed.

#include "storage/directory.h"

namespace columnar {

// The stamp for a change of the directory by this command.
Stamp MaintenanceStamp();

// Whether the command with `stamp` may replace or expire a segment that its snapshot sees.
bool CanRemove(const SegmentEntry& segment, Stamp stamp);

enum class Removal { kReplace, kExpire };

// Stamps the segment as removed, if it can be.
[[nodiscard]] bool ClaimSegment(Relation table, uint64_t id, Stamp stamp, Removal removal);
// Takes back a claim to replace it. Only a rollback can take back an expiry: others wait for it.
void ReleaseSegment(Relation table, uint64_t id, Stamp stamp);

// Lists a segment whose rows are copies.
void PublishCopy(Relation table, SegmentEntry segment, Stamp stamp);

}  // namespace columnar
