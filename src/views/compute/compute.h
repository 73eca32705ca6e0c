#pragma once

// Computes states by running the view's query, under the active snapshot and as the view's owner.

#include "views/read/marks.h"

namespace columnar {
struct OfferedRows;
}

namespace columnar::views {

// Rows that begin with the view's keys and parts.
struct ComputedStates {
  const ContinuousView* view;
  Tuplestorestate* rows;
  TupleTableSlot* slot;
  TimeSpan span;  // Next() leaves out the others
  int64_t time;   // of the current row
  MemoryContext row_memory;

  // Takes over `rows`.
  static ComputedStates Over(const ContinuousView& view, Tuplestorestate* rows, TupleDesc type);

  // Skips the state of no rows that a query without GROUP BY returns.
  bool Next();
  void Rewind() const { tuplestore_rescan(rows); }
  void Free();

  // Calls `visit(values, nulls)` for each row, in memory that is reset after it, and then Free().
  template <typename Visit>
  void Drain(Visit visit) {
    while (Next()) {
      MemoryContext outer = MemoryContextSwitchTo(row_memory);
      visit(slot->tts_values, slot->tts_isnull);
      MemoryContextSwitchTo(outer);
    }
    Free();
  }
};

// A table that is truncated or rewritten while a query waits for it looks empty to a snapshot from
// before. These lock what the functions below will read, so that the snapshot can be taken after.
void LockJoinedTables(const ContinuousView& view);
void LockAllTables(const ContinuousView& view);

// With `rows`, of the program's row_type, in place of the driver.
ComputedStates ComputeFromRows(const ContinuousView& view, Tuplestorestate* rows);

// Likewise with columns.
ComputedStates ComputeFromColumns(const ContinuousView& view, const OfferedRows& captured);

// With `table` in place of the driver, of which it is a partition or the whole. If `time_column` is
// given, only with its rows in `span`.
ComputedStates ComputeFromTable(const ContinuousView& view, Oid table,
                                AttrNumber time_column = InvalidAttrNumber, TimeSpan span = {});

// For a view on a view: from only those states of the inner one that are in `span`.
ComputedStates ComputeFromInnerStates(const ContinuousView& view, TimeSpan span, bool history_only);

// The true live states of a region. With `as_plain_view`, they are what the current user would
// get from an ordinary view of the same owner and options.
ComputedStates ComputeRegion(const ContinuousView& view, const Region& region,
                             bool as_plain_view = false);

// These three take and free `states`, which are of the program's result_type.

// Those that meet `condition`, which is over their columns, for the current user.
ComputedStates FilterStates(const ContinuousView& view, Tuplestorestate* states,
                            const Node* condition);
// Likewise for the owner, and ordered by their first part.
ComputedStates FilterInOrderOfCount(const ContinuousView& view, Tuplestorestate* states,
                                    const Node* condition);
// One for each group that has rows, in the order of time.
ComputedStates FoldInOrder(const ContinuousView& view, Tuplestorestate* states);

// Runs a query on the state table.
ComputedStates ComputeFromStates(const ContinuousView& view, Query* query);

}  // namespace columnar::views
