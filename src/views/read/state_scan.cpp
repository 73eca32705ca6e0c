// The executor half of the state scan.

#include "views/read/state_scan.h"

#include "pg/guard.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/compute.h"
#include "views/compute/identity.h"
#include "views/compute/row_rights.h"
#include "views/ddl/source_ddl.h"
#include "views/definition/program.h"
#include "views/packs/open_pack.h"
#include "views/read/emptied_groups.h"
#include "views/read/live_states.h"
#include "views/read/state_access.h"
#include "views/read/state_cursor.h"
#include "views/write/pending.h"

namespace columnar::views {
namespace {

struct StateScan {
  CustomScanState base;
  const ContinuousView* view;
  StateSelection selection;
  bool use_index;
  bool hides_emptied;
  List* bounds;       // ExprStates
  Bitmapset* needed;  // as StateCursor has it
  TimeSpan limit;
  Snapshot newer_snapshot;  // registered; null while the query's own will do

  // What was decided for `span`. A rescan of the same span keeps it.
  MemoryContext decision_memory;
  bool is_decided;
  TimeSpan span;
  TimeSpan hidden;  // by the view's own retention: nothing is computed there
  StateAccess access;
  bool shows_loaded;
  const EmptiedGroups* emptied;
  bool shows_history;
  bool shows_reserve;
  RegionTest stale;
  ComputedStates recomputed;      // of the stale region
  ComputedStates before_horizon;  // the table's rows in `hidden`, if there is no history to show

  bool is_started;
  StateCursor cursor;
  ComputedStates permitted;  // all that the scan returns, if there is a policy to apply
  int64_t stored_count;
  int64_t computed_count;
};

StateScan* AsStateScan(void* node) { return static_cast<StateScan*>(node); }

int SettingOf(const StateScan& scan, int index) {
  return list_nth_int(castNode(CustomScan, scan.base.ss.ps.plan)->custom_private, index);
}

TimeSpan EvaluateBounds(const StateScan& scan) {
  TimeSpan span = scan.limit;
  int setting = StateScanSetting::kFirstStrategy;
  for (auto* bound : Each<ExprState*>(scan.bounds)) {
    bool is_null = false;
    const Datum value = ExecEvalExprSwitchContext(bound, scan.base.ss.ps.ps_ExprContext, &is_null);
    if (is_null) return {};
    const int64_t time = TimeOfValue(scan.view->program->axis.type, value, false);
    const int strategy = SettingOf(scan, setting++);
    span = span.Intersection({strategy >= BTEqualStrategyNumber ? time : kTimeBeforeAll,
                              strategy <= BTEqualStrategyNumber ? time : kTimeAfterAll});
  }
  return span;
}

void Recompute(StateScan* scan, Region region, bool as_plain_view) {
  region.span = region.span.Intersection(scan->span);
  scan->stale = RegionTest::For(*scan->view, region);
  scan->recomputed.Free();
  if (!region.span.IsEmpty()) scan->recomputed = ComputeRegion(*scan->view, region, as_plain_view);
}

void ForgetDecision(StateScan* scan) {
  scan->recomputed.Free();
  scan->before_horizon.Free();
  scan->permitted.Free();
  MemoryContextReset(scan->decision_memory);
}

[[noreturn]] void RefuseOlderSnapshot(const ContinuousView& view) {
  ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
          errmsg("could not serialize access due to a concurrent change to continuous view \"%s\"",
                 get_rel_name(view.view)),
          errdetail("Its history has been rewritten, and is no longer there as this transaction's "
                    "snapshot saw it."),
          errhint("The transaction might succeed if retried."));
}

// Returns false if the snapshot is too old for the tables or the history, and a newer one may be
// taken.
bool Decide(StateScan* scan, Snapshot snapshot) {
  const ContinuousView& view = *scan->view;
  const Region everything = {TimeSpan::All()};
  const Marks marks = ReadMarks(view, snapshot);
  const bool is_for_table = scan->selection == StateSelection::kTableRows;
  if (!is_for_table &&
      (IsOlderThanCopiedHistory(view, snapshot) || HasMixedHistory(view, snapshot, scan->span))) {
    if (IsolationUsesXactSnapshot() || scan->newer_snapshot != nullptr) RefuseOlderSnapshot(view);
    return false;
  }
  scan->access = AccessTo(view, is_for_table);
  const bool as_plain_view = scan->access.computes_live;
  scan->hidden = scan->selection == StateSelection::kUnhanded ? FrozenSpan(view, marks, snapshot)
                                                              : TimeSpan::Before(marks.horizon);
  scan->shows_history = !is_for_table && view.options.keep_history;
  scan->shows_reserve = scan->shows_history && marks.is_unbuilt;
  scan->shows_loaded = !marks.is_restored;
  scan->emptied = scan->hides_emptied ? EmptiedGroups::Find(view, scan->span) : nullptr;
  const bool is_behind = !view.inserts_only &&
                         (IsAheadOfTransaction(view) || HasPending(snapshot) || IsInTableChange());
  // A transaction's snapshot goes on reading the tables, so there the view must lose what they did.
  const MissedBarriers missed = FindMissedBarriers(view, snapshot);
  const bool trusts_states = !as_plain_view && !is_behind && !missed.plain &&
                             !(missed.removal && IsolationUsesXactSnapshot());
  Recompute(scan, trusts_states ? marks.stale : everything, as_plain_view);
  const Region hidden = {scan->hidden.Intersection(scan->span)};
  if (is_for_table && !hidden.span.IsEmpty()) {
    scan->before_horizon = ComputeRegion(view, hidden, as_plain_view);
  }
  if (scan->recomputed.rows == nullptr && scan->before_horizon.rows == nullptr) return true;

  // Only now are the tables locked, and is it settled which partitions were read.
  const MissedBarriers since = FindMissedBarriers(view, snapshot);
  if (since.removal_by_others && !IsolationUsesXactSnapshot()) return false;
  if (trusts_states && (since.plain || since.removal)) Recompute(scan, everything, as_plain_view);
  return true;
}

Snapshot SnapshotOf(const StateScan& scan) {
  return scan.newer_snapshot != nullptr ? scan.newer_snapshot : scan.base.ss.ps.state->es_snapshot;
}

// A query on the tables would have waited for their locks before it took its snapshot.
void RenewSnapshot(StateScan* scan) {
  // GetLatestSnapshot refuses in parallel mode, though no worker shares this scan.
  static SnapshotData latest;
  latest.snapshot_type = SNAPSHOT_MVCC;
  GetSnapshotData(&latest);
  latest.curcid = SnapshotOf(*scan)->curcid;
  UnregisterSnapshot(scan->newer_snapshot);
  scan->newer_snapshot = RegisterSnapshot(&latest);
}

void StartStateScan(StateScan* scan) {
  const TimeSpan span = EvaluateBounds(*scan);
  MemoryContext outer = MemoryContextSwitchTo(scan->decision_memory);
  while (!scan->is_decided || span != scan->span) {
    ForgetDecision(scan);
    scan->span = span;
    PushActiveSnapshot(SnapshotOf(*scan));
    scan->is_decided = Decide(scan, SnapshotOf(*scan));
    PopActiveSnapshot();
    if (!scan->is_decided) RenewSnapshot(scan);
  }
  for (const ComputedStates* states :
       {&scan->recomputed, &scan->before_horizon, &scan->permitted}) {
    if (states->rows != nullptr) states->Rewind();
  }
  if (!span.IsEmpty()) {
    scan->cursor =
        StateCursor::Open(*scan->view, scan->base.ss.ss_currentRelation,
                          scan->base.ss.ss_ScanTupleSlot, SnapshotOf(*scan), span, scan->use_index);
    const bool tests_keys = scan->emptied != nullptr || scan->stale.keys != nullptr ||
                            scan->access.condition != nullptr;
    scan->cursor.needed = tests_keys ? nullptr : scan->needed;
  }
  MemoryContextSwitchTo(outer);
  scan->is_started = true;
}

bool IsShown(const StateScan& scan) {
  const StateCursor& cursor = scan.cursor;
  if (cursor.kind == StateKind::kLoaded && !scan.shows_loaded) return false;
  const bool is_live = cursor.kind == StateKind::kLive || cursor.kind == StateKind::kLoaded;
  bool is_shown = cursor.kind == StateKind::kHistory ? scan.shows_history : scan.shows_reserve;
  if (scan.hidden.Contains(cursor.time)) {
    // Of what has been written to a frozen bucket, only new rows count.
    is_shown = scan.selection == StateSelection::kUnhanded && is_live && cursor.RowCount() > 0;
  } else if (scan.emptied != nullptr && scan.emptied->Has(cursor)) {
    return false;
  } else if (is_live) {
    return !scan.stale.Holds(cursor);
  }
  if (is_shown && !scan.access.can_show_history) RefuseToShowHistory(*scan.view);
  return is_shown;
}

TupleTableSlot* ShowComputed(StateScan* scan, const ComputedStates& states) {
  TupleTableSlot* slot = ExecClearTuple(scan->base.ss.ss_ScanTupleSlot);
  slot->tts_values[0] = Int16GetDatum(static_cast<int16_t>(StateKind::kLive));
  slot->tts_isnull[0] = false;
  std::copy_n(states.slot->tts_values, states.slot->tts_nvalid, slot->tts_values + 1);
  std::fill(std::copy_n(states.slot->tts_isnull, states.slot->tts_nvalid, slot->tts_isnull + 1),
            slot->tts_isnull + slot->tts_tupleDescriptor->natts, true);
  ++scan->computed_count;
  return ExecStoreVirtualTuple(slot);
}

TupleTableSlot* NextUnfiltered(StateScan* scan) {
  if (scan->cursor.IsOpen()) {
    while (scan->cursor.Next()) {
      if (IsShown(*scan)) {
        ++scan->stored_count;
        return scan->cursor.slot;
      }
      CHECK_FOR_INTERRUPTS();
    }
    scan->cursor.Close();
  }
  while (scan->recomputed.rows != nullptr && scan->recomputed.Next()) {
    if (!scan->hidden.Contains(scan->recomputed.time)) return ShowComputed(scan, scan->recomputed);
  }
  if (scan->before_horizon.rows != nullptr && scan->before_horizon.Next()) {
    return ShowComputed(scan, scan->before_horizon);
  }
  return ExecClearTuple(scan->base.ss.ss_ScanTupleSlot);
}

void ApplyPolicies(StateScan* scan) {
  MemoryContext outer = MemoryContextSwitchTo(scan->decision_memory);
  Tuplestorestate* states = tuplestore_begin_heap(false, false, work_mem);
  // They would tell of hidden rows.
  const int64_t counts[] = {scan->stored_count, scan->computed_count};
  for (TupleTableSlot* state = NextUnfiltered(scan); !TupIsNull(state);
       state = NextUnfiltered(scan)) {
    tuplestore_putvalues(states, scan->view->program->result_type, state->tts_values + 1,
                         state->tts_isnull + 1);
  }
  scan->stored_count = counts[0];
  scan->computed_count = counts[1];
  PushActiveSnapshot(SnapshotOf(*scan));
  scan->permitted = FilterStates(*scan->view, states, scan->access.condition);
  PopActiveSnapshot();
  MemoryContextSwitchTo(outer);
}

Bitmapset* NeededColumns(const ContinuousView& view, const Scan& plan) {
  Bitmapset* attributes = nullptr;
  pull_varattnos(AsNode(list_concat_copy(plan.plan.targetlist, plan.plan.qual)), plan.scanrelid,
                 &attributes);
  if (bms_is_member(-FirstLowInvalidHeapAttributeNumber, attributes)) return nullptr;
  Bitmapset* needed = bms_make_singleton(list_length(view.layout.keys));
  for (int column = 0; column < view.layout.ColumnCount() - 1; ++column) {
    if (bms_is_member(view.layout.KeyColumn(column) - FirstLowInvalidHeapAttributeNumber,
                      attributes))
      needed = bms_add_member(needed, column);
  }
  return needed;
}

void BeginStateScan(CustomScanState* node, EState* state, int flags) {
  StateScan* scan = AsStateScan(node);
  scan->view = FindViewByState(RelationGetRelid(node->ss.ss_currentRelation));
  if (scan->view == nullptr) RefuseIncompleteView();
  scan->selection = static_cast<StateSelection>(SettingOf(*scan, StateScanSetting::kSelection));
  scan->hides_emptied = SettingOf(*scan, StateScanSetting::kHidesEmptied) != 0;
  scan->use_index = SettingOf(*scan, StateScanSetting::kUseIndex) != 0;
  scan->needed = NeededColumns(*scan->view, castNode(CustomScan, node->ss.ps.plan)->scan);
  scan->bounds =
      ExecInitExprList(castNode(CustomScan, node->ss.ps.plan)->custom_exprs, &node->ss.ps);
  scan->decision_memory =
      AllocSetContextCreate(state->es_query_cxt, "view states", ALLOCSET_DEFAULT_SIZES);
  // A trigger or a function may be reading the view in the middle of a write.
  if ((flags & EXEC_FLAG_EXPLAIN_ONLY) == 0 && !IsInParallelMode()) {
    pg::Entry([&] { ApplyPending(FirstCommandId, state->es_snapshot->curcid); });
  }
}

TupleTableSlot* ExecuteStateScan(CustomScanState* node) {
  return ExecScan(&node->ss, NextState, [](ScanState*, TupleTableSlot*) { return true; });
}

void RestartStateScan(CustomScanState* node) {
  AsStateScan(node)->cursor.Close();
  AsStateScan(node)->is_started = false;
  ExecScanReScan(&node->ss);
}

void EndStateScan(CustomScanState* node) {
  AsStateScan(node)->cursor.Close();
  ForgetDecision(AsStateScan(node));
  UnregisterSnapshot(AsStateScan(node)->newer_snapshot);
}

void ExplainStateScan(CustomScanState* node, List* /*ancestors*/, ExplainState* explain) {
  if (!explain->analyze) return;
  ExplainPropertyInteger("States Stored", nullptr, AsStateScan(node)->stored_count, explain);
  ExplainPropertyInteger("States Recomputed", nullptr, AsStateScan(node)->computed_count, explain);
}

constexpr CustomExecMethods kStateExecMethods = [] {
  CustomExecMethods methods{};
  methods.CustomName = kStateScanName;
  methods.BeginCustomScan = BeginStateScan;
  methods.ExecCustomScan = ExecuteStateScan;
  methods.EndCustomScan = EndStateScan;
  methods.ReScanCustomScan = RestartStateScan;
  methods.ExplainCustomScan = ExplainStateScan;
  return methods;
}();

}  // namespace

TupleTableSlot* NextState(ScanState* node) {
  StateScan* scan = AsStateScan(node);
  if (!scan->is_started) {
    pg::Entry([&] {
      StartStateScan(scan);
      if (scan->access.condition != nullptr && scan->permitted.rows == nullptr) ApplyPolicies(scan);
    });
  }
  if (scan->permitted.rows == nullptr) return NextUnfiltered(scan);
  return scan->permitted.Next() ? ShowComputed(scan, scan->permitted)
                                : ExecClearTuple(node->ss_ScanTupleSlot);
}

OpenPack* TakeWholePack(PlanState* node) {
  StateScan* scan = AsStateScan(node);
  StateCursor& cursor = scan->cursor;
  // As one state then is shown, so are all of its kind.
  if (!cursor.is_in_pack || cursor.next_place != 1 || scan->emptied != nullptr ||
      !scan->hidden.Intersection(cursor.stored.times).IsEmpty() ||
      (cursor.kind == StateKind::kLive &&
       !scan->stale.span.Intersection(cursor.stored.times).IsEmpty())) {
    return nullptr;
  }
  cursor.next_place = cursor.pack->size();
  scan->stored_count += cursor.pack->size() - 1;
  return cursor.pack;
}

Node* CreateStateScan(CustomScan* /*plan*/) {
  auto* scan = Allocate<StateScan>();
  NodeSetTag(scan, T_CustomScanState);
  scan->limit = TimeSpan::All();
  scan->base.methods = &kStateExecMethods;
  return AsNode(scan);
}

}  // namespace columnar::views

namespace columnar {

void LimitLiveStates(PlanState* scan, Datum lowest, Datum highest) {
  views::StateScan* states = views::AsStateScan(scan);
  const Oid type = states->view->program->axis.type;
  states->limit = {views::TimeOfValue(type, lowest, false),
                   views::TimeOfValue(type, highest, false)};
}

}  // namespace columnar
