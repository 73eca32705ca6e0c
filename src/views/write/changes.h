#pragma once

// Turns changes to a view's tables into states and marks.

#include "views/continuous_view.h"
#include "views/definition/time_axis.h"

namespace columnar {
struct OfferedRows;
}

namespace columnar::views {

struct StaleKey {
  int mark_key;
  NullableDatum value;
};

// What one command did to a view's tables.
struct RowChanges {
  CommandId command;
  // Rows of the driver, of the program's row_type. Either may be null.
  Tuplestorestate* inserted;
  Tuplestorestate* deleted;
  OfferedRows* inserted_columns;  // more of them, or null
  MinimalTuple sole_insert;       // in place of both, for a view with a single-row program
  List* stale_keys;               // StaleKeys, for changes to joined tables
  bool makes_all_stale;
  bool has_updates;
  bool are_restored;  // see restore.h
};

// Needs an active snapshot.
void ApplyRowChanges(const ContinuousView& view, const RowChanges& changes);

enum class PartitionChange : uint8_t {
  kAttached,
  kTruncated,
  kDetached,
  kDetachedConcurrently,
  kDropped
};

// All rows of `partition`, which the caller has locked against writers, join or leave `source`.
void ApplyPartitionChange(const ContinuousView& view, Oid source, Oid partition,
                          PartitionChange change);

// ALTER TABLE has copied a table's rows, and older snapshots do not see the copies.
void ApplyRewrite(const ContinuousView& view);

// Why rows cannot leave `source` now without being lost to the view's history, or null.
const char* WhyHistoryCannotBeKept(const ContinuousView& view, Oid source);

// Retention is removing those rows of `table` that are in `span` and that the active snapshot sees.
// `table` is `source` or a partition of it.
void ApplyExpiry(const ContinuousView& view, Oid source, Oid table, AttrNumber time_column,
                 TimeSpan span);

}  // namespace columnar::views
