#pragma once

#include "views/continuous_view.h"

namespace columnar::views {

// By the latest snapshot.
bool HasHistory(const ContinuousView& view);

// All of it, for a view that no longer keeps any. Needs the upkeep lock.
void DeleteHistory(const ContinuousView& view);

}  // namespace columnar::views
