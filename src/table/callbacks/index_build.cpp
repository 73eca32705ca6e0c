// Reading the table for an index that holds TIDs. This code has no object with a destructor, and
// calls PostgreSQL directly.

#include "pg/compat_table.h"
#include "table/callbacks/install.h"
#include "table/callbacks/scan_state.h"

namespace columnar {
namespace {

// Computes an index's columns from the row in `slot`.
struct IndexEntryMaker {
  IndexInfo* info;
  EState* executor;
  TupleTableSlot* slot;
  ExprState* predicate;
  Datum values[INDEX_MAX_KEYS] = {};
  bool nulls[INDEX_MAX_KEYS] = {};

  IndexEntryMaker(Relation table, IndexInfo* index_info)
      : info(index_info),
        executor(CreateExecutorState()),
        slot(table_slot_create(table, nullptr)),
        predicate(ExecPrepareQual(info->ii_Predicate, executor)) {
    GetPerTupleExprContext(executor)->ecxt_scantuple = slot;
  }

  // Returns false if the index leaves the row out.
  bool Compute() {
    ResetPerTupleExprContext(executor);
    if (!ExecQual(predicate, GetPerTupleExprContext(executor))) return false;
    FormIndexDatum(info, slot, executor, values, nulls);
    return true;
  }

  void End() const {
    ExecDropSingleTupleTableSlot(slot);
    FreeExecutorState(executor);
    info->ii_ExpressionsState = NIL;
    info->ii_PredicateState = nullptr;
  }
};

double ScanForIndexBuild(Relation table, Relation index, IndexInfo* info, bool /*allow_sync*/,
                         bool /*any_visible*/, bool /*progress*/, BlockNumber start,
                         BlockNumber blocks, IndexBuildCallback callback, void* callback_state,
                         TableScanDesc scan) {
  if (index->rd_rel->relam == BRIN_AM_OID || start != 0 || blocks != InvalidBlockNumber) {
    ereport(
        ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
        errmsg("columnar tables do not support block range indexes"),
        errhint("Each block of a columnar table already records its least and greatest values."));
  }
  if (scan == nullptr) {
    // Unless the build is concurrent, old snapshots will use the index too.
    Snapshot snapshot =
        info->ii_Concurrent ? RegisterSnapshot(GetTransactionSnapshot()) : SnapshotAny;
    scan = table_beginscan(table, snapshot, 0, nullptr);
    if (info->ii_Concurrent) scan->rs_flags |= SO_TEMP_SNAPSHOT;
  }
  IndexEntryMaker maker(table, info);
  RowScan& rows = RowScanOf(scan);
  double live_rows = 0;
  while (rows.Next(true)) {
    CHECK_FOR_INTERRUPTS();
    pgstat_count_heap_getnext(table);
    const Stamp deleted = IsMVCCSnapshot(scan->rs_snapshot) ? Stamp{} : rows.version().deleted;
    if (CommittedBefore(deleted, rows.rule().horizon())) continue;
    const bool is_alive = !Stands(deleted);
    if (is_alive) live_rows += 1;
    rows.Store(maker.slot);
    if (!maker.Compute()) continue;
    callback(index, &maker.slot->tts_tid, maker.values, maker.nulls, is_alive, callback_state);
  }
  maker.End();
  table_endscan(scan);
  return live_rows;
}

// Segments are not in the order of their TIDs.
Tuplesortstate* SortVisibleTids(TableScanDesc scan) {
  Tuplesortstate* tids = tuplesort_begin_datum(INT8OID, Int8LessOperator, InvalidOid, false,
                                               maintenance_work_mem, nullptr, TUPLESORT_NONE);
  for (RowScan& rows = RowScanOf(scan); rows.Next(true);) {
    ItemPointerData tid = TidOf(rows.version().id);
    tuplesort_putdatum(tids, Int64GetDatum(itemptr_encode(&tid)), false);
  }
  tuplesort_performsort(tids);
  return tids;
}

int64_t NextSortedTid(Tuplesortstate* tids) {
  Datum value = 0;
  return pg::NextSortedDatum(tids, &value) ? DatumGetInt64(value) : INT64_MAX;
}

// The last step of CREATE INDEX CONCURRENTLY: adds the rows that the index does not have yet.
void ValidateIndex(Relation table, Relation index, IndexInfo* info, Snapshot snapshot,
                   ValidateIndexState* state) {
  TableScanDesc scan = table_beginscan(table, snapshot, 0, nullptr);
  Tuplesortstate* visible = SortVisibleTids(scan);
  IndexEntryMaker maker(table, info);
  int64_t indexed = NextSortedTid(state->tuplesort);
  for (int64_t row = NextSortedTid(visible); row != INT64_MAX; row = NextSortedTid(visible)) {
    CHECK_FOR_INTERRUPTS();
    state->htups += 1;
    while (indexed < row) indexed = NextSortedTid(state->tuplesort);
    if (indexed == row) continue;
    ItemPointerData tid;
    itemptr_decode(&tid, row);
    if (!table_tuple_fetch_row_version(table, &tid, snapshot, maker.slot)) {
      elog(ERROR, "could not find a visible row again");
    }
    if (!maker.Compute()) continue;
    index_insert(index, maker.values, maker.nulls, &tid, table,
                 info->ii_Unique ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO, false, info);
    state->tups_inserted += 1;
  }
  maker.End();
  tuplesort_end(visible);
  table_endscan(scan);
}

}  // namespace

void InstallIndexBuildCallbacks(TableAmRoutine& routine) {
  routine.index_build_range_scan = kGuarded<ScanForIndexBuild>;
  routine.index_validate_scan = kGuarded<ValidateIndex>;
}

}  // namespace columnar
