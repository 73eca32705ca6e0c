#pragma once

// The rows of a partition can stay counted after it has gone: as history if it was dropped, and in
// frozen buckets if it was detached. A mark remembers that, so that they are not counted again when
// the partition or a copy of it is attached, or a copy of its rows is inserted.

#include "views/compute/compute.h"
#include "views/write/state_writer.h"

namespace columnar::views {

// Tells one set of rows from another by their states, however these are split or ordered.
struct Footprint {
  TimeSpan span;
  uint64_t sum = 0;

  void Add(const ContinuousView& view, const Datum* values, const bool* nulls);
};

// Call it while the partition is still one.
void NoteDroppedPartition(StateWriter* writer, Oid partition, const Footprint& kept);
void NoteDetachedPartition(StateWriter* writer, Oid partition);

bool HasDepartures(const ContinuousView& view);

// If `states`, those of a newly attached partition, are of rows that have departed, removes their
// history, and returns the TimeSpans in which they must stay counted as they are. Raises an error
// if only some of them may be. It rewinds `states`.
List* TakeBackReturningRows(StateWriter* writer, Oid partition, ComputedStates* states);

struct FilledPartition {
  Oid table;
  int64_t rows;
};

// Likewise after a statement has inserted rows with times in `span` into FilledPartitions.
void TakeBackInsertedRows(const ContinuousView& view, const List* filled, TimeSpan span);

// Call it on finding that the view has no barrier. If a crash has emptied its marks, any of its
// history may be of a dropped partition.
void NoteLostDepartures(StateWriter* writer);

// Every read scans the marks, so this makes few of many. With `forget_rows`, no rows are taken
// for a whole copy any more, because some of the history is gone. Needs the upkeep lock.
void FoldDepartures(const ContinuousView& view, bool forget_rows);

void InitDepartures();

}  // namespace columnar::views
