#pragma once

// A view's own retention. It hides old buckets at once, and removes them when the views on it that
// keep history have taken them over.

#include "views/continuous_view.h"
#include "views/definition/time_axis.h"

namespace columnar::views {

// Needs the upkeep lock.
void ExpireStates(const ContinuousView& view);

// Gives a notice for each view on `view` that cannot take its buckets over.
void ReportHeldBuckets(const ContinuousView& view);

// The buckets that views on it count without it, and in which it must miss no new row.
TimeSpan HandedOverSpan(const ContinuousView& view);

// Raises an error if rows of the bucket at `time` cannot be updated any more.
void CheckMayUpdate(const ContinuousView& view, int64_t time);

}  // namespace columnar::views
