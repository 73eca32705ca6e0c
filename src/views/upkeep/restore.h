#pragma once

// What a restore does to views.
//
// It usually loads a table's rows first, arms its views later and grants rights last. Rows that
// expired in between would be in no view's history, so retention waits.
//
// But a view may be armed before the rows come: if schema and data are restored apart, or if a
// parallel restore is late with a partition. What the view cannot recompute is then about to arrive
// twice, as rows and as its own data, in either order. So such rows get states of the kind kLoaded,
// which are void once a kRestored mark says that the dump has had the view's data too.

#include "views/write/state_writer.h"

namespace columnar::views {

// Why rows of `table` must not expire yet, or null.
const char* WhyRestoreHoldsExpiry(Oid table);

// Whether a view on `view` is being restored.
bool ViewsOnViewAwaitRestore(const ContinuousView& view);

// Whether the session has the settings that every dump begins with.
inline bool IsRestoreSession() {
  return !check_function_bodies && !row_security && namespace_search_path[0] == '\0';
}

// Whether the rows that the current statement inserts into `table` need such care.
bool IsRestoringInto(const ContinuousView& view, Oid table);
// Call it when appending their states.
void NoteRestoredRows(StateWriter* writer);

// The view's own tables have been written with SQL.
void NoteRestoredStorage(const ContinuousView& view);
// The view has been armed.
void NoteRestoredMarker(const ContinuousView& view);

// Makes loaded states live or deletes them. Returns false if the restore is still going on. Needs
// the upkeep lock.
bool SettleRestore(const ContinuousView& view);

}  // namespace columnar::views
