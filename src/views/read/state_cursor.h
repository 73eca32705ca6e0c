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
  StateKind kind;
  int64_t time;

  // Finds the states whose time is in `span`, through the index on the time key if `use_index`.
  static StateCursor Open(const ContinuousView& view, Relation states, TupleTableSlot* slot,
                          Snapshot snapshot, TimeSpan span, bool use_index);
  bool Next();
  void Close();
};

// Tells the states of a region from the others.
struct RegionTest {
  TimeSpan span;
  ExprState* keys;
  ExprContext* context;

  static RegionTest For(const ContinuousView& view, const Region& region);
  bool Holds(const StateCursor& cursor) const;
};

}  // namespace columnar::views
