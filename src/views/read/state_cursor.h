#pragma once

// Reads the stored states one by one, whether they are rows or in packs.

#include "views/read/marks.h"
#include "views/read/stored_rows.h"

namespace columnar::views {

class OpenPack;

struct StateCursor {
  const ContinuousView* view;
  TupleTableSlot* slot;  // virtual, and the caller's
  // If it is set, the other keys and parts of a packed state are NULL. They are numbered from 0.
  const Bitmapset* needed;
  // Packs of live states inside this span are deleted unread, even if they are damaged.
  TimeSpan discarded;
  StoredRows stored;
  MemoryContext memory;
  MemoryContext pack_memory;
  OpenPack* pack;
  bool is_in_pack;
  bool pack_is_folded;
  uint32_t next_place;
  // Of the current state.
  TransactionId writer;
  StateKind kind;
  int64_t time;

  // Finds the states whose time is in `span`, through the index on the time key if `use_index`.
  static StateCursor Open(const ContinuousView& view, Relation states, TupleTableSlot* slot,
                          Snapshot snapshot, TimeSpan span, bool use_index);
  bool Next();
  // It needs the upkeep lock. Only one cursor may delete from a pack until the next command.
  void Delete() const;
  void Close();
  bool IsOpen() const { return stored.scan != nullptr; }

  // The keys and then the parts.
  Datum* values() const { return slot->tts_values + 1; }
  bool* nulls() const { return slot->tts_isnull + 1; }
  int64_t RowCount() const { return DatumGetInt64(values()[list_length(view->layout.keys)]); }
};

// Calls `visit(table, cursor)` for each state in `span` that the active snapshot sees.
template <typename Visit>
void ForEachState(const ContinuousView& view, TimeSpan span, Visit visit,
                  LOCKMODE lock = RowExclusiveLock, TimeSpan discarded = {}) {
  if (span.IsEmpty()) return;
  Relation table = table_open(view.state, lock);
  TupleTableSlot* slot = MakeSingleTupleTableSlot(RelationGetDescr(table), &TTSOpsVirtual);
  StateCursor cursor = StateCursor::Open(view, table, slot, GetActiveSnapshot(), span, true);
  cursor.discarded = discarded;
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
