#include "views/upkeep/fold.h"

#include "base/assertion.h"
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
#include "views/write/departures.h"
#include "views/write/state_writer.h"
#include "views/write/target.h"

namespace columnar::views {
namespace {

void CopyState(const StateCursor& cursor, Tuplestorestate* rows) {
  PutFlatRow(rows, cursor.view->program->result_type, cursor.values(), cursor.nulls());
}

// For each group that has several states: its keys, its merged parts, its kind and their positions.
Query* FoldingQuery(const ContinuousView& view, TimeSpan span, TimeSpan frozen) {
  Query* query = SelectStates(view, false, ACL_NO_RIGHTS);
  // The rows of packs have no count.
  query->jointree->quals =
      AsNode(MakeNullTest(MakeTableColumn(view.state, view.layout.PartColumn(0)), IS_NOT_NULL));
  if (view.layout.time_key >= 0) {
    const Expr* time = list_nth_node(TargetEntry, query->targetList, view.layout.time_key)->expr;
    AddCondition(query, MakeConjunction(SpanConditions(time, span)));
    // There a negative state is void, and must not cancel a late row.
    if (!frozen.IsEmpty()) {
      BooleanTest* is_not_frozen = makeNode(BooleanTest);
      is_not_frozen->arg = AsExpr(MakeConjunction(ExactSpanConditions(time, frozen)));
      is_not_frozen->booltesttype = IS_NOT_TRUE;
      AddCondition(query, is_not_frozen);
    }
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

// The spans of the packs that have times in `span`.
List* SpansOfPacks(const ContinuousView& view, TimeSpan span) {
  List* spans = NIL;
  VisitStoredRows(view, GetActiveSnapshot(), span, StoredRows::Search::kPacksOnly,
                  [&](const StoredRows& pack) {
                    spans = lappend(spans, PallocCopy(pack.times));
                    return true;
                  });
  return spans;
}

void FoldGroups(const ContinuousView& view, TimeSpan span, TimeSpan frozen) {
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kUpkeep);
  const int kind_at = view.layout.ColumnCount() - 1;
  ComputedStates groups = ComputeFromStates(view, FoldingQuery(view, span, frozen));
  // The query has no bounds if NULL is among the times.
  groups.span = span;
  const List* packed = view.program->subtracts ? SpansOfPacks(view, span) : NIL;
  groups.Drain([&](Datum* values, bool* nulls) {
    const bool has_rows = DatumGetInt64(values[list_length(view.layout.keys)]) != 0;
    // An update's two states cancel in their count alone, if the group's others are in a pack.
    if (!has_rows && OverlapsAny(packed, {groups.time, groups.time})) return;
    ArrayIterator positions =
        array_create_iterator(DatumGetArrayTypeP(values[kind_at + 1]), 0, nullptr);
    Datum position = 0;
    for (bool is_null = false; array_iterate(positions, &position, &is_null);) {
      CHECK_FOR_INTERRUPTS();
      DeleteStoredRow(writer.states, reinterpret_cast<ItemPointer>(DatumGetPointer(position)));
    }
    pg::Entry([] { pg::FaultPoint("view_fold"); });
    if (has_rows)
      writer.Append(static_cast<StateKind>(DatumGetInt16(values[kind_at])), values, nulls);
  });
  writer.Close();
}

// These are loads whose writers did not yet know that the target had been filled.
void MoveStatesToTarget(const ContinuousView& view) {
  Tuplestorestate* rows = tuplestore_begin_heap(false, false, work_mem);
  ForEachState(view, TimeSpan::All(), [&](Relation, const StateCursor& cursor) {
    if (cursor.kind == StateKind::kLoaded) return;
    CopyState(cursor, rows);
    cursor.Delete();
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

void RewriteStates(const ContinuousView& view) {
  pg::RewriteTable(view.state);
  CommandCounterIncrement();
}

// Deleted rows count too: a snapshot here or on a standby may still see them.
bool CanOlderSnapshotsRecompute(const ContinuousView& view) {
  if (view.inserts_only) return false;
  const TimeSpan frozen = TimeSpan::Before(ReadMarks(view, SnapshotSelf).frozen);
  bool can_recompute = true;
  VisitStoredRows(view, SnapshotAny, TimeSpan::All(), StoredRows::Search::kByScan,
                  [&](const StoredRows& stored) {
                    can_recompute = stored.CanBeRecomputed(frozen);
                    return can_recompute;
                  });
  return can_recompute;
}

void VacuumTable(Oid oid, int64_t garbage, bool is_idle) {
  // A vacuum reads the whole index, so in a large table a little garbage is left to autovacuum.
  constexpr double kLeastShare = 0.01;
  if (!OidIsValid(oid) || !ConditionalLockRelationOid(oid, ShareUpdateExclusiveLock)) return;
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
  const Oid toast = table->rd_rel->reltoastrelid;
  VacuumTable(toast, garbage, is_idle);
  table_close(table, ShareUpdateExclusiveLock);
}

}  // namespace

void FoldStates(const ContinuousView& view, TimeSpan span) {
  COLUMNAR_ASSERT(HoldsUpkeepLock(view));
  constexpr int kMostBarriers = 16;
  PushUpkeepSnapshot(view);
  const Marks marks = ReadMarks(view, GetActiveSnapshot());
  if (marks.barrier_count > kMostBarriers) FoldBarriers(view);
  if (OidIsValid(view.target) && !marks.is_unbuilt) MoveStatesToTarget(view);
  if (view.layout.groups && !span.IsEmpty())
    FoldGroups(view, span, FrozenSpan(view, marks, GetActiveSnapshot()));
  if (marks.departure_count > 0) FoldDepartures(view, false);
  PopActiveSnapshot();
  CommandCounterIncrement();
}

void VacuumStates(const ContinuousView& view, int64_t garbage, bool is_idle) {
  for (const Oid table : {view.state, view.marks}) VacuumTable(table, garbage, is_idle);
}

bool TryToShrinkStates(const ContinuousView& view) {
  // More than the first pages of a table, its TOAST table, their indexes and their maps.
  constexpr int64_t kFixedBytes = 128 << 10;
  // Copying these keeps writers waiting for well under a second.
  constexpr int64_t kMostBytes = 64 << 20;
  constexpr int64_t kBytesAroundRow = 32;
  const int64_t size =
      DatumGetInt64(DirectFunctionCall1(pg_total_relation_size, ObjectIdGetDatum(view.state)));
  const int64_t most = std::min((size - kFixedBytes) * 3 / 4, kMostBytes);
  if (most <= 0) return false;
  Relation table = table_open(view.state, AccessShareLock);
  SnapshotData unremovable = {};
  InitNonVacuumableSnapshot(unremovable, GlobalVisTestFor(table));
  table_close(table, NoLock);
  int64_t bytes = 0;
  VisitStoredRows(view, &unremovable, TimeSpan::All(), StoredRows::Search::kByScan,
                  [&](const StoredRows& rows) {
                    bytes += rows.Bytes() + kBytesAroundRow;
                    return bytes < most;
                  });
  if (bytes >= most || !ConditionalLockRelationOid(view.state, AccessExclusiveLock)) return false;
  RewriteStates(view);
  return true;
}

void ShrinkStates(const ContinuousView& view) {
  LockRelationOid(view.state, AccessExclusiveLock);
  if (!CanOlderSnapshotsRecompute(view)) return RewriteStates(view);
  PushLatestSnapshot(view);
  Tuplestorestate* rows = tuplestore_begin_heap(false, false, work_mem);
  VisitStoredRows(view, GetActiveSnapshot(), TimeSpan::All(), StoredRows::Search::kByScan,
                  [&](const StoredRows& stored) {
                    PutFlatRow(rows, RelationGetDescr(stored.table), stored.slot->tts_values,
                               stored.slot->tts_isnull);
                    return true;
                  });
  PopActiveSnapshot();
  const SavedIdentity saved = Become(BOOTSTRAP_SUPERUSERID);
  TruncateStmt* truncate = makeNode(TruncateStmt);
  truncate->relations = ListOf({makeRangeVar(get_namespace_name(get_rel_namespace(view.state)),
                                             get_rel_name(view.state), -1)});
  ExecuteTruncate(truncate);
  RestoreIdentity(saved);
  CommandCounterIncrement();

  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kUpkeep);
  TupleTableSlot* row =
      MakeSingleTupleTableSlot(RelationGetDescr(writer.states), &TTSOpsMinimalTuple);
  while (tuplestore_gettupleslot(rows, true, false, row)) {
    CHECK_FOR_INTERRUPTS();
    slot_getallattrs(row);
    writer.InsertRow(StateKind::kLive, row->tts_values + 1, row->tts_isnull + 1,
                     row->tts_nvalid - 1);
  }
  ExecDropSingleTupleTableSlot(row);
  tuplestore_end(rows);
  writer.MarkBarrier(Barrier::kPlain);
  writer.Close();
  CommandCounterIncrement();
}

}  // namespace columnar::views
