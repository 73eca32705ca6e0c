#include "views/upkeep/fold.h"

#include "pg/fault_point.h"
#include "pg/guard.h"
#include "pg/nodes.h"
#include "views/aggregates/aggregate_parts.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/compute.h"
#include "views/compute/identity.h"
#include "views/definition/layout.h"
#include "views/definition/program.h"
#include "views/read/state_cursor.h"
#include "views/upkeep/repair.h"
#include "views/upkeep/restore.h"
#include "views/write/changes.h"
#include "views/write/state_writer.h"
#include "views/write/target.h"

namespace columnar::views {
namespace {

// Calls `visit(table, cursor)` for each state in `span` that the active snapshot sees.
template <typename Visit>
void ForEachState(const ContinuousView& view, TimeSpan span, Visit visit) {
  Relation table = table_open(view.state, RowExclusiveLock);
  TupleTableSlot* slot = MakeSingleTupleTableSlot(RelationGetDescr(table), &TTSOpsVirtual);
  StateCursor cursor = StateCursor::Open(view, table, slot, GetActiveSnapshot(), span, true);
  while (cursor.Next()) {
    CHECK_FOR_INTERRUPTS();
    visit(table, cursor);
  }
  cursor.Close();
  ExecDropSingleTupleTableSlot(slot);
  table_close(table, NoLock);
}

void DeleteState(Relation table, const StateCursor& cursor) {
  DeleteStoredRow(table, cursor.position);
}

void CopyState(const StateCursor& cursor, Tuplestorestate* rows) {
  tuplestore_putvalues(rows, cursor.view->program->result_type, cursor.slot->tts_values + 1,
                       cursor.slot->tts_isnull + 1);
}

// For each group that has several states: its keys, its merged parts, its kind and their positions.
Query* FoldingQuery(const ContinuousView& view, TimeSpan span) {
  Query* query = SelectStates(view, false, ACL_NO_RIGHTS);
  query->jointree->quals = nullptr;
  if (view.layout.time_key >= 0) {
    const Expr* time = list_nth_node(TargetEntry, query->targetList, view.layout.time_key)->expr;
    AddCondition(query, MakeConjunction(SpanConditions(time, span)));
  }
  MergeStates(view.layout, query);
  OrderByTime(view.layout, query);
  AddGrouping(query,
              AddOutput(query, makeVar(1, StateLayout::kKindColumn, INT2OID, -1, InvalidOid, 0)));
  const Var* position = makeVar(1, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0);
  AddOutput(query, MakeAggregate(F_ARRAY_AGG_ANYNONARRAY, TIDARRAYOID, ListOf({position})));
  query->havingQual =
      AsNode(MakeComparison(AsExpr(MakeRowCount()), BTGreaterStrategyNumber, Int64GetDatum(1)));
  return query;
}

void FoldGroups(const ContinuousView& view, TimeSpan span) {
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kUpkeep);
  const int kind_at = view.layout.ColumnCount() - 1;
  ComputeFromStates(view, FoldingQuery(view, span)).Drain([&](Datum* values, bool* nulls) {
    ArrayIterator positions =
        array_create_iterator(DatumGetArrayTypeP(values[kind_at + 1]), 0, nullptr);
    Datum position = 0;
    for (bool is_null = false; array_iterate(positions, &position, &is_null);) {
      CHECK_FOR_INTERRUPTS();
      DeleteStoredRow(writer.states, reinterpret_cast<ItemPointer>(DatumGetPointer(position)));
    }
    pg::Entry([] { pg::FaultPoint("view_fold"); });
    if (DatumGetInt64(values[list_length(view.layout.keys)]) != 0) {
      writer.Append(static_cast<StateKind>(DatumGetInt16(values[kind_at])), values, nulls);
    }
  });
  writer.Close();
}

// These are loads whose writers did not yet know that the target had been filled.
void MoveStatesToTarget(const ContinuousView& view) {
  Tuplestorestate* rows = tuplestore_begin_heap(false, false, work_mem);
  ForEachState(view, TimeSpan::All(), [&](Relation table, const StateCursor& cursor) {
    CopyState(cursor, rows);
    DeleteState(table, cursor);
  });
  if (tuplestore_tuple_count(rows) > 0) WriteToTarget(view, rows);
  tuplestore_end(rows);
}

// A snapshot that sees the new barrier sees what the old ones stood for.
void FoldBarriers(const ContinuousView& view) {
  DeleteMarks(view, {MarkKind::kBarrier});
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kUpkeep);
  writer.Mark(MarkKind::kBarrier, {});
  writer.Close();
}

// Buckets that begin before this have ended longer ago than the retention.
int64_t WantedHorizon(const ContinuousView& view) {
  if (view.options.retention == nullptr) return kNoTime;
  const Interval* retention = ParsePositiveInterval("retention", view.options.retention);
  const int64_t cutoff = DatumGetTimestamp(DirectFunctionCall2(
      timestamp_mi_interval, TimestampGetDatum(GetCurrentTimestamp()), PointerGetDatum(retention)));
  const TimeAxis& axis = view.program->axis;
  // A local day may last 25 hours, and a date does not say in which zone it ends.
  const int64_t margin =
      axis.type == DATEOID ? axis.slack : std::min<int64_t>(axis.slack, USECS_PER_HOUR);
  return cutoff - axis.width - margin + 1;
}

void MoveHorizon(const ContinuousView& view, int64_t from, int64_t to) {
  DeleteMarks(view, {MarkKind::kHorizon});
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
  if (to != kNoTime) writer.Mark(MarkKind::kHorizon, {kNoTime, to});
  const TimeSpan between =
      TimeSpan::Before(std::max(from, to)).Intersection({std::min(from, to), kTimeAfterAll});
  if (to < from && !view.inserts_only) writer.Mark(MarkKind::kSpan, between);
  writer.touched.Cover(between);
  writer.Close();
}

}  // namespace

void FoldStates(const ContinuousView& view, TimeSpan span) {
  constexpr int kMostBarriers = 16;
  PushUpkeepSnapshot(view);
  const Marks marks = ReadMarks(view, GetActiveSnapshot());
  if (marks.barrier_count > kMostBarriers) FoldBarriers(view);
  if (OidIsValid(view.target) && !marks.is_unbuilt) MoveStatesToTarget(view);
  if (view.layout.groups && !span.IsEmpty()) FoldGroups(view, span);
  PopActiveSnapshot();
  CommandCounterIncrement();
}

void ExpireStates(const ContinuousView& view) {
  if (view.layout.time_key < 0) return;
  if (view.options.retention != nullptr && ViewsOnViewAwaitRestore(view)) return;
  PushUpkeepSnapshot(view);
  const int64_t horizon = ReadMarks(view, GetActiveSnapshot()).horizon;
  const int64_t wanted = WantedHorizon(view);
  List* outer_views = ViewsOnView(view);
  // The horizon moves only as far as there is something to remove.
  int64_t reached = horizon;
  ForEachState(view, TimeSpan::Before(wanted), [&](Relation, const StateCursor& cursor) {
    reached = std::max(reached, cursor.time + 1);
  });
  if (reached > horizon && view.program->time_output != InvalidAttrNumber) {
    for (auto* outer : Each<ContinuousView*>(outer_views)) {
      ApplyExpiry(*outer, view.view, view.view, view.program->time_output,
                  TimeSpan::Before(reached).Intersection({horizon, kTimeAfterAll}));
    }
  }
  if (reached != kNoTime) ForEachState(view, TimeSpan::Before(reached), DeleteState);
  // A longer retention brings back what the table still has, unless other views have kept it.
  if (wanted < horizon && outer_views == NIL) reached = wanted;
  if (reached != horizon) MoveHorizon(view, horizon, reached);
  PopActiveSnapshot();
  CommandCounterIncrement();
}

void DeleteHistory(const ContinuousView& view) {
  PushUpkeepSnapshot(view);
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
  ForEachState(view, TimeSpan::All(), [&](Relation table, const StateCursor& cursor) {
    if (cursor.kind == StateKind::kLive) return;
    writer.touched.Cover({cursor.time, cursor.time});
    DeleteState(table, cursor);
  });
  writer.Close();
  PopActiveSnapshot();
  CommandCounterIncrement();
}

void VacuumStates(const ContinuousView& view, int64_t garbage, bool is_idle) {
  // A vacuum reads the whole index, so in a large table a little garbage is left to autovacuum.
  constexpr double kLeastShare = 0.01;
  for (const Oid oid : {view.state, view.marks}) {
    if (!ConditionalLockRelationOid(oid, ShareUpdateExclusiveLock)) continue;
    Relation table = table_open(oid, NoLock);
    if (static_cast<double>(garbage) >= kLeastShare * table->rd_rel->reltuples) {
      VacuumParams parameters = {};
      parameters.options = VACOPT_VACUUM;
      parameters.freeze_min_age = parameters.multixact_freeze_min_age = -1;
      parameters.freeze_table_age = parameters.multixact_freeze_table_age = -1;
      parameters.log_min_duration = parameters.nworkers = -1;
      parameters.index_cleanup = VACOPTVALUE_AUTO;
      parameters.truncate = is_idle ? VACOPTVALUE_ENABLED : VACOPTVALUE_DISABLED;
      table_relation_vacuum(table, &parameters, nullptr);
    }
    table_close(table, ShareUpdateExclusiveLock);
  }
}

void ShrinkStates(const ContinuousView& view) {
  LockRelationOid(view.state, AccessExclusiveLock);
  PushLatestSnapshot(view);
  Tuplestorestate* rows = tuplestore_begin_heap(false, false, work_mem);
  bool can_be_recomputed = !view.inserts_only;
  ForEachState(view, TimeSpan::All(), [&](Relation, const StateCursor& cursor) {
    can_be_recomputed &= cursor.kind == StateKind::kLive;
    if (can_be_recomputed) CopyState(cursor, rows);
  });
  PopActiveSnapshot();
  if (!can_be_recomputed) {
    // Older snapshots could not do without these states, so what they still see has to stay.
    tuplestore_end(rows);
    return pg::RewriteTable(view.state);
  }
  const SavedIdentity saved = Become(BOOTSTRAP_SUPERUSERID);
  TruncateStmt* truncate = makeNode(TruncateStmt);
  truncate->relations = ListOf({makeRangeVar(get_namespace_name(get_rel_namespace(view.state)),
                                             get_rel_name(view.state), -1)});
  ExecuteTruncate(truncate);
  RestoreIdentity(saved);
  CommandCounterIncrement();

  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kUpkeep);
  ComputedStates::Over(view, rows, view.program->result_type)
      .Drain([&](Datum* values, bool* nulls) { writer.Append(StateKind::kLive, values, nulls); });
  writer.MarkBarrier(Barrier::kPlain);
  writer.Close();
  CommandCounterIncrement();
}

}  // namespace columnar::views
