#pragma once

// The columns of a view's two tables.

#include "views/continuous_view.h"

namespace columnar::views {

// The values are stored.
enum class MarkKind : int16_t {
  kBarrier = 0,      // a snapshot that does not see this cannot use the live states
  kUnbuilt = 1,      // the live states have yet to be computed
  kWhole = 2,        // all of them are stale
  kSpan = 3,         // those in a span of time are
  kGroup = 4,        // those at one time and with the mark's keys are
  kHorizon = 5,      // the view's retention has frozen the buckets before time_to
  kFailure = 6,      // why the last background job failed
  kHidden = 7,       // its retention hides the buckets before time_to, and may not have frozen them
  kRestored = 8,     // the view's own data has come from a dump
  kLoading = 9,      // there are states of the kind kLoaded
  kDeparted = 10,    // a partition has gone, and its rows are still counted (departures.h)
  kRebucketed = 11,  // no live state has an old key any more (old_buckets.h)
  kJoined = 12,      // the live states are stale that have its value in its time_from'th key
  kCopied = 13,      // history has been copied to new files; the times are a LastChange (marks.h)
};

// What a barrier's change did to older snapshots. A removal is stored with a span of all time, and
// the others with an empty one.
enum class Barrier : uint8_t {
  kNone,
  kPlain,    // they still see the rows that they saw
  kRemoval,  // it took rows from them, under a lock that queries on the table wait for
};

// Positions, from 0, in a mark table's rows.
struct MarkColumn {
  enum : uint8_t { kKind, kTimeFrom, kTimeTo, kNote, kFirstKey };
};

// These return ColumnDefs.
List* StateColumns(const ContinuousView& view);
List* MarkColumns(const ContinuousView& view);

// Raises an error unless the view's tables have exactly those columns.
void CheckStorage(const ContinuousView& view);

}  // namespace columnar::views
