#pragma once

// Reads the rows of a state table as they are stored.

#include "views/read/marks.h"

namespace columnar::views {

struct StateCursor {
  const ContinuousView* view;
  SysScanDesc scan;
  TupleTableSlot* slot;  // virtual, and the caller's
  TimeSpan span;
  // Of the current row.
  ItemPointer position;
  TransactionId writer;
  StateKind kind;
  int64_t time;

  // Finds the states whose time is in `span`, through the index on the time key if `use_index`.
  static StateCursor Open(const ContinuousView& view, Relation states, TupleTableSlot* slot,
                          Snapshot snapshot, TimeSpan span, bool use_index);
  bool Next();
  void Close();

  // The keys and then the parts.
  Datum* values() const { return slot->tts_values + 1; }
  bool* nulls() const { return slot->tts_isnull + 1; }
  int64_t RowCount() const { return DatumGetInt64(values()[list_length(view->layout.keys)]); }
};

// Calls `visit(table, cursor)` for each state in `span` that the active snapshot sees.
template <typename Visit>
void ForEachState(const ContinuousView& view, TimeSpan span, Visit visit,
                  LOCKMODE lock = RowExclusiveLock) {
  if (span.IsEmpty()) return;
  Relation table = table_open(view.state, lock);
  TupleTableSlot* slot = MakeSingleTupleTableSlot(RelationGetDescr(table), &TTSOpsVirtual);
  StateCursor cursor = StateCursor::Open(view, table, slot, GetActiveSnapshot(), span, true);
  while (cursor.Next()) {
    CHECK_FOR_INTERRUPTS();
    visit(table, cursor);
  }
  cursor.Close();
  ExecDropSingleTupleTableSlot(slot);
  table_close(table, NoLock);
}

// Adds a row with the values that its table keeps out of line, for a copy that outlives the table.
void PutFlatRow(Tuplestorestate* rows, TupleDesc type, Datum* values, bool* nulls);

// A hash of the bytes of a state's keys.
uint64_t HashOfKeys(const ContinuousView& view, const Datum* values, const bool* nulls);

// Tells the states of a region from the others.
struct RegionTest {
  TimeSpan span;
  ExprState* keys;
  ExprContext* context;

  static RegionTest For(const ContinuousView& view, const Region& region);
  bool Holds(const StateCursor& cursor) const;
};

}  // namespace columnar::views
