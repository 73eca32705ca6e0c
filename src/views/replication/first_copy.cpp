#include "views/replication/first_copy.h"

#include "pg/compat_subscribing.h"
#include "pg/hooks.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/compute.h"
#include "views/ddl/create_storage.h"
#include "views/definition/program.h"
#include "views/packs/pack_layout.h"
#include "views/read/state_cursor.h"
#include "views/replication/publisher.h"
#include "views/upkeep/history.h"
#include "views/upkeep/repair.h"
#include "views/upkeep/restore.h"
#include "views/write/pending.h"
#include "views/write/state_writer.h"

namespace columnar::views {
namespace {

// A worker copies one table, and ends on an error.
bool is_first_copy_finished = false;

char CopyStateOf(Oid table) {
  XLogRecPtr position = InvalidXLogRecPtr;
  return GetSubscriptionRelState(MyLogicalRepWorker->subid, table, &position);
}

bool HasCopiedOtherPartition(const ContinuousView& view) {
  for (const Oid table : Each<Oid>(find_all_inheritors(view.sources.driver, NoLock, nullptr))) {
    const char state = table == MyLogicalRepWorker->relid ? SUBREL_STATE_INIT : CopyStateOf(table);
    if (state != SUBREL_STATE_UNKNOWN && state != SUBREL_STATE_INIT &&
        state != SUBREL_STATE_DATASYNC) {
      return true;
    }
  }
  return false;
}

// Deletes the states in `span` that this transaction has written, but for history.
template <typename Visit>
void TakeOutOwnStates(const ContinuousView& view, TimeSpan span, Visit visit) {
  PushLatestSnapshot(view);
  ForEachState(view, span, [&](Relation, const StateCursor& state) {
    if (state.kind == StateKind::kHistory || !TransactionIdIsCurrentTransactionId(state.writer))
      return;
    visit(state);
    state.Delete();
  });
  PopActiveSnapshot();
}

// The publisher may have packed a view of version 1 since its schema was dumped.
void MatchPackColumns(const ContinuousView& view) {
  if (!LacksPackColumns(view) || ColumnCountOnPublisher(view.state) <= view.layout.ColumnCount()) {
    return;
  }
  LockRelationOid(view.state, AccessExclusiveLock);
  TryToAddPackColumns(view);
}

void TakeOverStorage(const ContinuousView& view) {
  MatchPackColumns(view);
  // Other partitions are copied under other snapshots, so their rows have to count for themselves.
  const bool counts_rows = view.inserts_only && MyLogicalRepWorker->relid != view.sources.driver;
  TupleDesc type = view.program->result_type;
  Tuplestorestate* counted = tuplestore_begin_heap(false, false, work_mem);
  TakeOutOwnStates(view, TimeSpan::All(), [&](const StateCursor& state) {
    if (counts_rows) PutFlatRow(counted, type, state.values(), state.nulls());
  });
  CopyFromPublisher(view.state);
  CopyFromPublisher(view.marks);
  // Of what a view that follows inserts only has been given, this keeps the history alone.
  if (counts_rows) NoteRestoredStorage(view);
  CommandCounterIncrement();
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
  ComputedStates::Over(view, counted, type).Drain([&](Datum* values, bool* nulls) {
    writer.Append(StateKind::kLive, values, nulls);
  });
  writer.Close();
  MarkWholeView(view, Barrier::kNone);
  CacheInvalidateRelcacheByRelid(view.marks);
  CommandCounterIncrement();
  if (!view.options.keep_history) DeleteHistory(view);
}

// The rows of frozen buckets came with the first partition, as history of the views on this one.
void LeaveOutFrozenRows(const ContinuousView& view) {
  TakeOutOwnStates(view, TimeSpan::Before(ReadMarks(view, SnapshotSelf).frozen),
                   [](const StateCursor&) {});
}

void TakeOverViews(const ContinuousView& view) {
  check_stack_depth();
  if (OidIsValid(view.target) || IsAlsoSubscribed(view.state) || !PublisherHasTwinOf(view)) return;
  LockForUpkeep(view, true);
  if (HasCopiedOtherPartition(view)) return LeaveOutFrozenRows(view);
  if (HasHistory(view)) return;
  TakeOverStorage(view);
  for (auto* outer : Each<ContinuousView*>(ViewsOnView(view))) TakeOverViews(*outer);
}

// For a table without rows, which fires no trigger. The copy's own snapshot has just been let go.
[[gnu::hot]] void FinishEmptyCopy(XactEvent event) {
  if (event != XACT_EVENT_PRE_COMMIT || !IsInFirstCopy()) return;
  CommandCounterIncrement();
  if (CopyStateOf(MyLogicalRepWorker->relid) != SUBREL_STATE_FINISHEDCOPY) return;
  RunOnPublisher("BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ");
  PushActiveSnapshot(GetTransactionSnapshot());
  FinishFirstCopy();
  PopActiveSnapshot();
  RunOnPublisher("COMMIT");
}

}  // namespace

[[gnu::hot]] bool IsInFirstCopy() {
  return MyLogicalRepWorker != nullptr && am_tablesync_worker() &&
         MyLogicalRepWorker->relstate == SUBREL_STATE_DATASYNC && !is_first_copy_finished;
}

void FinishFirstCopy() {
  if (!IsInFirstCopy()) return;
  is_first_copy_finished = true;
  ApplyPending();
  for (auto* follower : Each<Follower*>(FollowersOf(MyLogicalRepWorker->relid))) {
    const ContinuousView* view = FindViewByState(follower->state);
    if (view != nullptr && follower->source == view->sources.driver) TakeOverViews(*view);
  }
}

void InitFirstCopy() { pg::OnTransaction(pg::Phase::kViews, FinishEmptyCopy); }

}  // namespace columnar::views
