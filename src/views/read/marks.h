#pragma once

// Reads what a view's marks say about its states.

#include <initializer_list>

#include "views/continuous_view.h"
#include "views/definition/storage_layout.h"
#include "views/definition/time_axis.h"

namespace columnar::views {

// The groups whose time is in `span` and whose mark keys are each among the listed values.
struct Region {
  struct KeyValues {
    Const* array;  // null if there is no value but NULL
    bool has_null;
  };

  TimeSpan span;
  KeyValues* keys = nullptr;  // one for each mark key; null for any keys
};

// The part of `region` that is about keys, as conditions on the definition's FROM or, with
// `on_states`, on the state table.
List* KeyConditions(const ContinuousView& view, const Region& region, bool on_states);

struct Marks {
  Region stale;  // covers every stale group, and may cover more
  int64_t stale_count = 0;
  int64_t whole_count = 0;
  bool whole_is_own = false;  // this transaction made the whole view stale
  bool is_unbuilt = false;
  int barrier_count = 0;
  int64_t horizon = kNoTime;
  char* failure = nullptr;
};

Marks ReadMarks(const ContinuousView& view, Snapshot snapshot);

// Whether the view's tables have changed in a way that `snapshot` sees in them, but not in the
// states: TRUNCATE and the like do not wait for old snapshots.
bool MissesBarrier(const ContinuousView& view, Snapshot snapshot);

struct MissedBarriers {
  bool plain = false;
  bool removal = false;
  bool removal_by_others = false;  // which a newer snapshot would see
};

MissedBarriers FindMissedBarriers(const ContinuousView& view, Snapshot snapshot);

// Deletes the marks of these kinds that the active snapshot sees.
void DeleteMarks(const ContinuousView& view, std::initializer_list<MarkKind> kinds);

// Raises a serialization failure if somebody else has deleted the row.
void DeleteStoredRow(Relation table, ItemPointer row);

// Pushes a snapshot that sees every commit so far. If the transaction's own is older, states
// written from this one do not suit it, so from here on it reads the table instead.
void PushLatestSnapshot(const ContinuousView& view);
bool IsAheadOfTransaction(const ContinuousView& view);

void InitMarks();

}  // namespace columnar::views
