#pragma once

// Holds the rows of the statements in progress, so that a view gets a state for each group of a
// statement rather than for each row.

#include "base/column.h"
#include "views/continuous_view.h"

namespace columnar::views {

enum class RowEvent : uint8_t { kPlain, kUpdate, kRestore };

// The command that writes a row now. Its triggers may have moved the counter on since it began.
inline CommandId WritingCommand() {
  return ActiveSnapshotSet() ? GetActiveSnapshot()->curcid : GetCurrentCommandId(true);
}

// `values` and `nulls` are a row of the program's row_type.
void AddPendingRow(const ContinuousView& view, RowEvent event, bool is_deleted, Datum* values,
                   bool* nulls);

// A batch that is inserted into `table`, the driver or a partition of it.
void AddPendingColumns(const ContinuousView& view, RowEvent event, Oid table, const RowBatch& rows);

// For a write that cannot be applied row by row.
void AddPendingStaleness(const ContinuousView& view);
// For one that touches only the groups with this value in one of the mark keys.
void AddPendingStaleKey(const ContinuousView& view, int mark_key, NullableDatum value);

// A partition's rows leave its views before it is truncated, and other BEFORE TRUNCATE triggers can
// still write to it in between. Such writes cannot be applied row by row.
void NoteTruncation(Oid partition);
bool MayBeInTruncation(Oid table);

// Applies the rows of the commands from `first` up to, but not including, `end`.
void ApplyPending(CommandId first = FirstCommandId, CommandId end = InvalidCommandId);

// Likewise when the commands from `first` on have ended.
void FinishCommands(CommandId first);

// Whether rows that `snapshot` sees in some table have yet to be applied.
bool HasPending(Snapshot snapshot);

void InitPending();

}  // namespace columnar::views
