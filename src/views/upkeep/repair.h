#pragma once

// Replaces stale live states with ones computed from the view's tables.

#include "views/continuous_view.h"

namespace columnar::views {

// Takes the lock that keeps two sessions from replacing a view's states at once, until the end of
// the transaction. Writers and readers never take it. Without `wait` it returns false if it is
// held.
bool LockForUpkeep(const ContinuousView& view, bool wait);

bool HoldsUpkeepLock(const ContinuousView& view);

// Pushes the snapshot under which to replace states. Take the lock first.
void PushUpkeepSnapshot(const ContinuousView& view);

struct RepairRequest {
  bool everything = false;  // whether it is marked or not
  bool writers_are_locked_out = false;
};

// Needs the lock. Returns false if it has to be tried again later; readers get the right answer
// either way.
bool RepairView(const ContinuousView& view, RepairRequest request = {});

// Has readers compute the view from its tables until a repair. That follows at once, unless the
// view is populated in the background. The caller has locked its tables against writers.
void StartBuilding(const ContinuousView& view);

}  // namespace columnar::views
