#pragma once

// The rows of a state table as they are stored: single states, and packs.

#include "views/definition/time_axis.h"
#include "views/packs/pack_layout.h"

namespace columnar::views {

struct StoredRows {
  enum class Search : uint8_t { kByScan, kByIndex, kPacksOnly };

  const ContinuousView* view;
  Relation table;
  Snapshot snapshot;
  SysScanDesc scan;
  TupleTableSlot* slot;  // virtual, and the caller's
  TimeSpan span;
  Oid index_of_packs;  // valid while they are still to be searched for
  bool only_packs;
  // Of the current row.
  HeapTuple row;
  StateKind kind;
  TimeSpan times;
  bool is_pack;

  // Finds the rows that may have states in `span`.
  static StoredRows Open(const ContinuousView& view, Relation states, TupleTableSlot* slot,
                         Snapshot snapshot, TimeSpan span, Search search);
  bool Next();
  void Close();

  Datum PackField(int column) const {
    return slot->tts_values[view->layout.ColumnCount() + column];
  }
  int64_t StateCount() const { return is_pack ? DatumGetInt32(PackField(PackColumn::kStates)) : 1; }
  bool IsFoldedPack() const { return is_pack && DatumGetBool(PackField(PackColumn::kIsFolded)); }
  // From the tables, by any snapshot. `frozen` is what retention has frozen.
  bool CanBeRecomputed(TimeSpan frozen) const;
  // As it lies on disk.
  int64_t Bytes() const;
};

// Calls `visit(rows)` for each row until it returns false.
template <typename Visit>
void VisitStoredRows(const ContinuousView& view, Snapshot snapshot, TimeSpan span,
                     StoredRows::Search search, Visit visit) {
  Relation table = table_open(view.state, AccessShareLock);
  TupleTableSlot* slot = MakeSingleTupleTableSlot(RelationGetDescr(table), &TTSOpsVirtual);
  StoredRows rows = StoredRows::Open(view, table, slot, snapshot, span, search);
  while (rows.Next() && visit(rows)) CHECK_FOR_INTERRUPTS();
  rows.Close();
  ExecDropSingleTupleTableSlot(slot);
  table_close(table, NoLock);
}

// About how many states are in packs, for the planner.
double EstimatePackedStates(const ContinuousView& view);

}  // namespace columnar::views
