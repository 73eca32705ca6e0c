#pragma once

// Notes which partitions a statement inserts into, so that its rows can be checked against those
// that have departed (departures.h) once they are all there.

#include "views/continuous_view.h"
#include "views/definition/time_axis.h"

namespace columnar::views {

// The running statement has inserted `rows` into `table`, the driver or a partition of it.
void NoteArrivingRows(const ContinuousView& view, Oid table, int64_t rows);
// Some of those of `command` have become states in `span`.
void NoteArrivingTimes(const ContinuousView& view, CommandId command, TimeSpan span);

// For the commands from `first` on, which have ended and whose rows have been applied.
void CheckArrivals(CommandId first);

void InitArrivals();

}  // namespace columnar::views
