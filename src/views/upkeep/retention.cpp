#include "views/upkeep/retention.h"

#include "base/assertion.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/compute.h"
#include "views/compute/row_rights.h"
#include "views/definition/combining.h"
#include "views/definition/program.h"
#include "views/definition/time_key.h"
#include "views/read/state_cursor.h"
#include "views/upkeep/repair.h"
#include "views/upkeep/restore.h"
#include "views/write/state_writer.h"

namespace columnar::views {
namespace {

// Buckets that begin before this will, at `now`, have ended longer ago than the retention.
int64_t WantedHorizon(const ContinuousView& view, TimestampTz now) {
  if (view.options.retention == nullptr) return kNoTime;
  const Interval* retention = ParsePositiveInterval("retention", view.options.retention);
  return FirstBucketFrom(
      view, DatumGetTimestamp(DirectFunctionCall2(timestamp_mi_interval, TimestampGetDatum(now),
                                                  PointerGetDatum(retention))));
}

// Keeps a bucket from being frozen while some of its rows are being updated.
bool LockFreezing(const ContinuousView& view, LOCKMODE mode, bool wait) {
  LOCKTAG tag;
  SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, view.state, 1);
  return LockAcquire(&tag, mode, false, !wait) != LOCKACQUIRE_NOT_AVAIL;
}

const char* WhyNotTakenOver(const ContinuousView& outer, const ContinuousView& inner) {
  if (!TakesRowsInPieces(outer, inner))
    return "Its aggregates could not take in rows that come late.";
  if (!OwnerSeesAllRows(outer))
    return "Its owner, or that of the inner view, may not read all rows.";
  return nullptr;
}

// The time before which a keeper that cannot take buckets over has no use for them.
int64_t FirstBucketNeededBy(const ContinuousView& keeper, const ContinuousView& view) {
  if (!IsBucketOfInnerTime(keeper, view) || KeepersOf(keeper) != NIL) return kNoTime;
  const int64_t frozen = ReadMarks(keeper, GetActiveSnapshot()).frozen;
  return frozen == kNoTime ? kNoTime : frozen - keeper.program->axis.slack;
}

struct Removal {
  int64_t end;  // of the buckets that may go
  // Only a view that gets a state for each new row can tell such rows from those it has handed on.
  // Any other keeps its live states, which are no more than its source has, and hands on history.
  bool history_only;
  List* takers;

  bool Covers(const StateCursor& state) const {
    return !history_only || state.kind == StateKind::kHistory;
  }
};

Removal PlanRemoval(const ContinuousView& view, const Marks& marks, int64_t wanted) {
  const List* keepers = KeepersOf(view);
  // A crash would make unlogged marks forget what is frozen.
  const bool can_freeze = !view.sources.driver_is_view &&
                          FollowsRowsOf(view, view.sources.driver) &&
                          get_rel_persistence(view.marks) == RELPERSISTENCE_PERMANENT;
  Removal removal = {keepers == NIL ? wanted : std::max(wanted, marks.frozen),
                     keepers != NIL && !can_freeze, NIL};
  for (auto* keeper : Each<ContinuousView*>(keepers)) {
    if (WhyNotTakenOver(*keeper, view) == nullptr) {
      removal.takers = lappend(removal.takers, keeper);
    } else {
      removal.end = std::min(removal.end, FirstBucketNeededBy(*keeper, view));
    }
  }
  return removal;
}

bool HasStates(const ContinuousView& view, TimeSpan span, const Removal& removal) {
  bool found = false;
  ForEachState(view, span,
               [&](Relation, const StateCursor& state) { found |= removal.Covers(state); });
  return found;
}

void HandOver(ComputedStates* states) {
  const ContinuousView& taker = *states->view;
  const TimeSpan frozen =
      FrozenSpan(taker, ReadMarks(taker, GetActiveSnapshot()), GetActiveSnapshot());
  StateWriter writer = StateWriter::Open(taker, StateWriter::Purpose::kChange);
  states->Drain([&](Datum* values, bool* nulls) {
    if (!frozen.Contains(states->time)) writer.Append(StateKind::kHistory, values, nulls);
  });
  writer.Close();
}

// Returns whether it has removed any.
bool RemoveBuckets(StateWriter* writer, const Removal& removal) {
  const ContinuousView& view = *writer->view;
  const TimeSpan span = TimeSpan::Before(removal.end);
  if (!HasStates(view, span, removal)) return false;
  List* handed = NIL;
  for (auto* taker : Each<ContinuousView*>(removal.takers)) {
    handed =
        lappend(handed, PallocCopy(ComputeFromInnerStates(*taker, span, removal.history_only)));
  }
  // Then those have come from the tables, and states that it does not see would pass for late rows.
  if (handed != NIL && MissesBarrier(view, GetActiveSnapshot())) {
    for (auto* states : Each<ComputedStates*>(handed)) states->Free();
    return false;
  }
  for (auto* states : Each<ComputedStates*>(handed)) HandOver(states);
  ForEachState(view, span, [&](Relation, const StateCursor& state) {
    if (!removal.Covers(state)) return;
    writer->touched.Cover({state.time, state.time});
    state.Delete();
  });
  return true;
}

TimeSpan SpanBetween(int64_t one, int64_t other) {
  return TimeSpan::Before(std::max(one, other)).Intersection({std::min(one, other), kTimeAfterAll});
}

void MoveHorizons(StateWriter* writer, const Marks& marks, int64_t frozen, int64_t horizon) {
  if (frozen == marks.frozen && horizon == marks.horizon) return;
  const ContinuousView& view = *writer->view;
  DeleteMarks(view, {MarkKind::kHorizon, MarkKind::kHidden});
  if (frozen != kNoTime) writer->Mark(MarkKind::kHorizon, {kNoTime, frozen});
  if (horizon != frozen) writer->Mark(MarkKind::kHidden, {kNoTime, horizon});
  if (frozen < marks.frozen && !view.inserts_only)
    writer->Mark(MarkKind::kSpan, SpanBetween(frozen, marks.frozen));
  writer->touched.Cover(SpanBetween(frozen, marks.frozen));
  writer->touched.Cover(SpanBetween(horizon, marks.horizon));
}

bool KeepersHaveHistory(const ContinuousView& view) {
  check_stack_depth();
  bool found = false;
  CommandCounterIncrement();
  PushCopiedSnapshot(GetActiveSnapshot());
  UpdateActiveSnapshotCommandId();
  for (auto* keeper : Each<ContinuousView*>(KeepersOf(view))) {
    ForEachState(
        *keeper, TimeSpan::All(),
        [&](Relation, const StateCursor& state) { found |= state.kind == StateKind::kHistory; },
        AccessShareLock);
    found = found || KeepersHaveHistory(*keeper);
  }
  PopActiveSnapshot();
  return found;
}

void ApplyRetention(const ContinuousView& view, int64_t wanted, bool may_freeze) {
  const Marks marks = ReadMarks(view, GetActiveSnapshot());
  if (marks.is_loading || (wanted == kNoTime && marks.horizon == kNoTime)) return;
  Removal removal = PlanRemoval(view, marks, wanted);
  if (!may_freeze) removal.end = std::min(removal.end, marks.frozen);
  // The horizons move only if there is something to remove, since each move costs the outer views.
  const TimeSpan newly_old = TimeSpan::Before(wanted).Intersection({marks.horizon, kTimeAfterAll});
  const int64_t horizon =
      wanted < marks.horizon || HasStates(view, newly_old, {}) ? wanted : marks.horizon;
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
  int64_t frozen = marks.frozen;
  if (RemoveBuckets(&writer, removal) && !removal.history_only)
    frozen = std::max(frozen, std::min(removal.end, horizon));
  // A longer retention brings back what the table still has, unless other views have kept it.
  if (wanted < frozen && !KeepersHaveHistory(view)) frozen = wanted;
  MoveHorizons(&writer, marks, frozen, std::max(horizon, frozen));
  writer.Close();
}

}  // namespace

void ExpireStates(const ContinuousView& view) {
  COLUMNAR_ASSERT(HoldsUpkeepLock(view));
  if (view.layout.time_key < 0) return;
  if (view.options.retention != nullptr && ViewsOnViewAwaitRestore(view)) return;
  const int64_t wanted = WantedHorizon(view, GetCurrentTimestamp());
  const bool may_freeze =
      wanted == kNoTime || KeepersOf(view) == NIL || LockFreezing(view, ExclusiveLock, false);
  PushUpkeepSnapshot(view);
  ApplyRetention(view, wanted, may_freeze);
  PopActiveSnapshot();
  CommandCounterIncrement();
}

void ReportHeldBuckets(const ContinuousView& view) {
  for (auto* keeper :
       Each<ContinuousView*>(view.options.retention != nullptr ? KeepersOf(view) : NIL)) {
    if (const char* reason = WhyNotTakenOver(*keeper, view)) {
      ereport(
          NOTICE,
          errmsg(
              "old buckets of \"%s\" are hidden, but stay stored for as long as \"%s\" needs them",
              get_rel_name(view.view), get_rel_name(keeper->view)),
          errdetail("%s", reason));
    }
  }
}

TimeSpan HandedOverSpan(const ContinuousView& view) {
  return KeepersOf(view) == NIL ? TimeSpan{}
                                : TimeSpan::Before(ReadMarks(view, SnapshotSelf).frozen);
}

void CheckMayUpdate(const ContinuousView& view, int64_t time) {
  // Longer than a transaction that updates such rows is likely to stay open.
  constexpr int64_t kLookAhead = USECS_PER_HOUR;
  if (time == kTimeAfterAll || view.layout.time_key < 0 || KeepersOf(view) == NIL) return;
  if (time < WantedHorizon(view, GetCurrentTimestamp() + kLookAhead))
    LockFreezing(view, ShareLock, true);
  if (!HandedOverSpan(view).Contains(time)) return;
  const Oid keeper = static_cast<ContinuousView*>(linitial(KeepersOf(view)))->view;
  ereport(
      ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
      errmsg("continuous view \"%s\" cannot follow this update", get_rel_name(keeper)),
      errdetail("The rows are past the retention of \"%s\", and have become history.",
                get_rel_name(view.view)),
      errhint(
          "Leave rows of that age as they are, or update only columns that the views do not use."));
}

}  // namespace columnar::views
