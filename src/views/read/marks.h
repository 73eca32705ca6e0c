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
  // If not null, these have one for each too, and a group that has any of their values is included.
  KeyValues* joined_keys = nullptr;
};

// The part of `region` that is about keys, as conditions on the definition's FROM or, with
// `on_states`, on the state table.
List* KeyConditions(const ContinuousView& view, const Region& region, bool on_states);

struct Marks {
  Region stale;  // covers every stale group, and may cover more
  int64_t stale_count = 0;
  // Of those that a change to a joined table may have made.
  int64_t whole_count = 0;
  bool whole_is_own = false;  // this transaction made one
  bool is_unbuilt = false;
  bool has_old_buckets = false;  // and so counts as unbuilt
  int barrier_count = 0;
  // The view does not show the buckets before `horizon`. Those before `frozen`, which is no later,
  // it has removed or handed to the views on it, and a live state there is of rows that came later.
  int64_t horizon = kNoTime;
  int64_t frozen = kNoTime;
  bool is_restored = false;
  bool is_loading = false;
  int departure_count = 0;
  char* failure = nullptr;
};

Marks ReadMarks(const ContinuousView& view, Snapshot snapshot);

// The buckets that must not be computed from the view's tables, since these still have rows that
// the views on this one have been handed.
TimeSpan FrozenSpan(const ContinuousView& view, const Marks& marks, Snapshot snapshot);

struct StoredMark {
  ItemPointerData position;
  TimeSpan span;
  char* note;
};

// The StoredMarks of one kind that the active snapshot sees.
List* MarksOfKind(const ContinuousView& view, MarkKind kind);

// Whether the view's tables have changed in a way that `snapshot` sees in them, but not in the
// states: TRUNCATE and the like do not wait for old snapshots.
bool MissesBarrier(const ContinuousView& view, Snapshot snapshot);

struct MissedBarriers {
  bool plain = false;
  bool removal = false;
  bool removal_by_others = false;  // which a newer snapshot would see
};

MissedBarriers FindMissedBarriers(const ContinuousView& view, Snapshot snapshot);

// Of the transactions that have written or deleted what cannot be computed from the tables.
// Copying that to new files loses who may see it, so only snapshots from after them can use it.
struct LastChange {
  TransactionId unseen = InvalidTransactionId;  // any that the copier's own snapshot misses
  TransactionId newest = InvalidTransactionId;

  void Note(TransactionId writer);
};

LastChange FindLastChange(const ContinuousView& view);
bool IsOlderThanCopiedHistory(const ContinuousView& view, Snapshot snapshot);

// Whether this transaction may have written history from changes that `snapshot` does not see.
bool HasMixedHistory(const ContinuousView& view, Snapshot snapshot, TimeSpan span);

// Deletes the marks of these kinds that the active snapshot sees.
void DeleteMarks(const ContinuousView& view, std::initializer_list<MarkKind> kinds);

void DeleteMark(const ContinuousView& view, StoredMark* mark);

// Raises a serialization failure if somebody else has deleted the row.
void DeleteStoredRow(Relation table, ItemPointer row);

// Pushes a snapshot that sees every commit so far. If the transaction's own is older, states
// written from this one do not suit it, so from here on it reads the table instead.
void PushLatestSnapshot(const ContinuousView& view);
void NoteAheadOfTransaction(const ContinuousView& view);
bool IsAheadOfTransaction(const ContinuousView& view);

void InitMarks();

}  // namespace columnar::views
