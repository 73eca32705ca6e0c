#pragma once

#include <span>

#include "pg/postgres.h"
#include "table/time_window.h"

namespace columnar {

// Hears of every change to a columnar table's rows, in the writer's (sub)transaction. Moving rows
// is no change; a rewrite inserts into a transient relation, which has its own OID. It may throw.
class RowObserver {
 public:
  virtual ~RowObserver() = default;

  // Asked before every change, so it must be cheap.
  virtual bool Follows(Relation table) = 0;
  // Before the rows' index entries, unique checks and AFTER triggers; for ON CONFLICT, only once
  // the insert has succeeded. The slots are valid during the call.
  virtual void Inserted(Relation table, std::span<TupleTableSlot*> rows) = 0;
  virtual void Deleted(Relation table, TupleTableSlot* row) = 0;
  virtual void Updated(Relation table, TupleTableSlot* old_row, TupleTableSlot* new_row) {
    Deleted(table, old_row);
    Inserted(table, {&new_row, 1});
  }
  // Retention is deleting exactly those rows of `window` that `snapshot` sees. They can still be
  // read with it.
  virtual void Expiring(Relation table, TimeWindow window, Snapshot snapshot) = 0;
};

inline RowObserver* row_observer = nullptr;

}  // namespace columnar
