#pragma once

// Turns the states of settled buckets into packs.

#include "views/definition/time_axis.h"
#include "views/upkeep/maintenance.h"

namespace columnar::views {

// `written` has the states that have been appended since the last call. Needs the upkeep lock.
void PackStates(const ContinuousView& view, TimeSpan written, Effort effort);

}  // namespace columnar::views
