// Reading the table for an index that holds TIDs. This code has no object with a destructor, and
// calls PostgreSQL directly.

#include "pg/compat_table.h"
#include "pg/memory.h"
#include "storage/row_id_set.h"
#include "table/brin_index.h"
#include "table/callbacks/install.h"
#include "table/callbacks/scan_state.h"
#include "table/table_indexes.h"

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
  const bool is_partial_scan = start != 0 || blocks != InvalidBlockNumber;
  // A BRIN index gets no entries, but its expressions must hold for the rows, as for later ones.
  if (IsBrinIndex(index) &&
      (is_partial_scan || (info->ii_Expressions == NIL && info->ii_Predicate == NIL))) {
    if (scan != nullptr) table_endscan(scan);
    return -1;  // leaves the table's statistics alone
  }
  if (is_partial_scan) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("columnar tables do not support indexing a range of blocks"));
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
    if (!maker.Compute() || IsBrinIndex(index)) continue;
    callback(index, &maker.slot->tts_tid, maker.values, maker.nulls, is_alive, callback_state);
  }
  maker.End();
  table_endscan(scan);
  return live_rows;
}

// The place of the next of an index's TIDs among all TIDs, or kNoRowId after the last.
RowId NextIndexedTid(Tuplesortstate* tids) {
  Datum value = 0;
  if (!pg::NextSortedDatum(tids, &value)) return kNoRowId;
  ItemPointerData tid;
  itemptr_decode(&tid, DatumGetInt64(value));
  return RowIdOf(tid, kTidCapacity);
}

// The last step of CREATE INDEX CONCURRENTLY: adds the rows that the index does not have yet. Rows
// are not stored in the order of their TIDs, so it scans them against a set of the index's.
void ValidateIndex(Relation table, Relation index, IndexInfo* info, Snapshot snapshot,
                   ValidateIndexState* state) {
  if (!HoldsTids(RelationGetRelid(index))) return;
  TableScanDesc scan = table_beginscan(table, snapshot, 0, nullptr);
  IndexEntryMaker maker(table, info);
  auto& indexed = *pg::NewInContext<std::optional<RowIdSet>>(maker.executor->es_query_cxt);
  RowId next = NextIndexedTid(state->tuplesort);
  for (RowId begin = 0; begin < kTidCapacity; begin = indexed->range().end) {
    indexed.emplace(IdRange{begin, kTidCapacity}, maintenance_work_mem * size_t{1024});
    for (indexed->Add(next); indexed->Covers(next); indexed->Add(next)) {
      CHECK_FOR_INTERRUPTS();
      next = NextIndexedTid(state->tuplesort);
    }
    for (RowScan& rows = RowScanOf(scan); rows.Next(true);) {
      const RowId place = rows.version().id % kTidCapacity;
      if (!indexed->Covers(place)) continue;
      state->htups += 1;
      if (indexed->Contains(place)) continue;
      CHECK_FOR_INTERRUPTS();
      rows.Store(maker.slot);
      if (!maker.Compute()) continue;
      index_insert(index, maker.values, maker.nulls, &maker.slot->tts_tid, table,
                   info->ii_Unique ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO, false, info);
      state->tups_inserted += 1;
    }
  }
  maker.End();
  table_endscan(scan);
}

}  // namespace

void InstallIndexBuildCallbacks(TableAmRoutine& routine) {
  routine.index_build_range_scan = kGuarded<ScanForIndexBuild>;
  routine.index_validate_scan = kGuarded<ValidateIndex>;
}

}  // namespace columnar
