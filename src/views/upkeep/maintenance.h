#pragma once

#include "views/continuous_view.h"

namespace columnar::views {

// Locks the view, its tables and its upkeep, in that order. Null if `view` is not a continuous view
// or, without `wait`, if another session is maintaining it.
const ContinuousView* LockView(Oid view, bool wait);

// Likewise for a user's call, which `action` names. Raises an error unless it is theirs to
// maintain.
const ContinuousView& LockOwnView(Oid relation, const char* action);

// Recomputes the live states.
void RebuildView(const ContinuousView& view, bool in_background);

// Which buckets are folded and packed, and for how small a gain.
enum class Effort : uint8_t { kRecentBuckets, kAllBuckets, kThorough };

// Repairs, expires, folds and packs.
void MaintainView(const ContinuousView& view, Effort effort);

// Null clears it.
void SetViewFailure(const ContinuousView& view, const char* message);

}  // namespace columnar::views
