#pragma once

// Which of a view's keys its time goes by, and when a bucket of that key has ended.

#include "views/continuous_view.h"

namespace columnar::views {

// For a new view: the key that its time_column names, or else the finest of those that come from
// the table's own time column. -1 if it has no time key.
int ChooseTimeKey(const ContinuousView& view);

// Raises an error if `options` have a retention, and it is not certain which buckets that means.
void CheckRetention(const ContinuousView& view, const ViewOptions& options);

// The lowest value of the time key that a row from `instant` or later can have.
int64_t FirstBucketFrom(const ContinuousView& view, TimestampTz instant);

}  // namespace columnar::views
