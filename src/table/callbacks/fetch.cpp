// Lookups by TID.

#include "pg/scan_meter.h"
#include "storage/row_marks.h"
#include "table/callbacks/install.h"
#include "table/read/row_locator.h"

namespace columnar {
namespace {

std::optional<TransactionId> DeadForAllSince(Relation table, const RowLocator& locator) {
  return locator.DeadSince(CopyRule::Current(), [table](TransactionId xid) {
    return pg::Call([&] { return GlobalVisTestIsRemovableXid(GlobalVisTestFor(table), xid); });
  });
}

IndexFetchTableData* BeginIndexFetch(Relation table) {
  auto* fetch = static_cast<IndexFetchTableData*>(palloc0(sizeof(IndexFetchTableData)));
  fetch->rel = table;
  return fetch;
}

bool FetchForIndex(IndexFetchTableData* fetch, ItemPointer tid, Snapshot snapshot,
                   TupleTableSlot* slot, bool* call_again, bool* all_dead) {
  const RowLocator locator(fetch->rel, *tid);
  const std::optional<StoredRow> row = locator.Fetch(snapshot);
  *call_again = false;
  if (all_dead != nullptr) *all_dead = !row && DeadForAllSince(fetch->rel, locator).has_value();
  if (!row) return false;
  row->Store(fetch->rel, slot);
  pg::MeterScan(1, row->record.size());
  return true;
}

bool FetchRowVersion(Relation table, ItemPointer tid, Snapshot snapshot, TupleTableSlot* slot) {
  const std::optional<StoredRow> row = RowLocator(table, *tid).Fetch(snapshot);
  if (row) row->Store(table, slot);
  return row.has_value();
}

bool IsTidValid(TableScanDesc scan, ItemPointer tid) {
  const RowId next = ReadMetapage(scan->rs_rd).next_row_id;
  // As on a heap, any offset in a block that exists will do.
  return ItemPointerIsValid(tid) && ItemPointerGetBlockNumber(tid) * kRowsPerTidBlock < next;
}

void FindLatestTid(TableScanDesc scan, ItemPointer tid) {
  for (RowId id = RowLocator(scan->rs_rd, *tid).id(); id != kNoRowId;) {
    pg::CheckForInterrupts();
    if (RowLocator(scan->rs_rd, id).Fetch(scan->rs_snapshot)) *tid = TidOf(id);
    const RowDeletion deletion = DeletionOf(scan->rs_rd, id);
    id = Stands(deletion.stamp) ? deletion.successor : kNoRowId;
  }
}

bool SlotSatisfies(Relation table, TupleTableSlot* slot, Snapshot snapshot) {
  const std::optional<StoredRow> row =
      RowLocator(table, slot->tts_tid).Find(CopyRule::For(snapshot));
  return row && Satisfies(row->version, snapshot);
}

// Tells an index that wants to make room which of its entries it may delete.
TransactionId FindDeletableEntries(Relation table, TM_IndexDeleteOp* request) {
  TransactionId newest = InvalidTransactionId;
  for (const TM_IndexDelete& entry : std::span(request->deltids, request->ndeltids)) {
    const auto since = DeadForAllSince(table, RowLocator(table, entry.tid));
    if (!since) continue;
    request->status[entry.id].knowndeletable = true;
    if (TransactionIdFollows(*since, newest)) newest = *since;
  }
  return newest;
}

}  // namespace

void InstallFetchCallbacks(TableAmRoutine& routine) {
  routine.index_fetch_begin = BeginIndexFetch;
  routine.index_fetch_reset = [](IndexFetchTableData*) {};
  routine.index_fetch_end = [](IndexFetchTableData* fetch) { pfree(fetch); };
  routine.index_fetch_tuple = kGuarded<FetchForIndex>;
  routine.tuple_fetch_row_version = kGuarded<FetchRowVersion>;
  routine.tuple_tid_valid = kGuarded<IsTidValid>;
  routine.tuple_get_latest_tid = kGuarded<FindLatestTid>;
  routine.tuple_satisfies_snapshot = kGuarded<SlotSatisfies>;
  routine.index_delete_tuples = kGuarded<FindDeletableEntries>;
}

}  // namespace columnar
