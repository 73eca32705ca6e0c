#pragma once

#include "storage/directory.h"

namespace columnar {

// The stamp for a change of the directory by this command.
Stamp MaintenanceStamp();

// Whether the command with `stamp` may replace or expire a segment that its snapshot sees.
bool CanRemove(const SegmentEntry& segment, Stamp stamp);

}  // namespace columnar
