#pragma once

// Appends states and marks. It takes no lock that another writer would wait for.

#include "views/read/marks.h"

namespace columnar::views {

class PackWriter;

// The buckets that are over, and so are seldom written.
TimeSpan SettledSpan(const ContinuousView& view);

struct StateWriter {
  // Whether what is appended changes what the view shows, or only how it is stored.
  enum class Purpose : uint8_t { kChange, kUpkeep };

  const ContinuousView* view;
  Purpose purpose;
  CommandId command;
  int options;  // for table_tuple_insert
  Relation states;
  TupleTableSlot* slot;
  List* indexes;
  TimeSpan touched;
  int64_t appended;
  int64_t marked;
  TimeSpan unlisted;  // of the groups that were too many for a mark each
  Barrier barrier;
  MemoryContext pack_memory;
  PackWriter* packs;  // takes the states in `packed`
  TimeSpan packed;

  // The rows become visible after `command`, by default the current one.
  static StateWriter Open(const ContinuousView& view, Purpose purpose,
                          CommandId command = InvalidCommandId);

  // Call one of these before appending, and do not move the writer afterwards. With `are_folded`,
  // no group will come twice or has a state of the same kind yet.
  void PackIfMany(int64_t expected, bool are_folded);
  void PackAll(TimeSpan span, bool are_folded);

  // `values` and `nulls` are the keys and then the parts.
  void Append(StateKind kind, const Datum* values, const bool* nulls);
  void AppendNegative(StateKind kind, const Datum* values, const bool* nulls);
  void MarkGroup(const Datum* values, const bool* nulls);

  // Stores `count` values after the kind, and tells nobody.
  void InsertRow(StateKind kind, const Datum* values, const bool* nulls, size_t count);

  void MarkJoined(int mark_key, NullableDatum value);
  // For a change that older snapshots cannot follow. Barrier::kNone appends nothing.
  void MarkBarrier(Barrier kind);
  void MarkCopied(LastChange last) { Mark(MarkKind::kCopied, {last.unseen, last.newest}); }

  // For the other kinds of mark, and for a barrier that only says that the view is built.
  void Mark(MarkKind kind, TimeSpan span = TimeSpan::All(), const char* note = nullptr);

  // Passes a change on to the views on this view, and to the background worker.
  void Close();
};

// The time key among `values` and `nulls`.
int64_t TimeOfState(const ContinuousView& view, const Datum* values, const bool* nulls);

// Makes every live state stale. Does nothing to a view that follows inserts only.
void MarkWholeView(const ContinuousView& view, Barrier barrier);

}  // namespace columnar::views
