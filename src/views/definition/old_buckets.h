#pragma once

#include "views/continuous_view.h"

namespace columnar::views {

// Whether version 1 may have stored live states of the view under other keys than their rows have
// now: near a change of the clocks, it had another time_bucket with a zone.
bool MayHaveOldBuckets(const ContinuousView& view);

}  // namespace columnar::views
