// Lookups by TID.

#include "pg/scan_meter.h"
#include "storage/row_marks.h"
#include "table/callbacks/install.h"
#include "table/read/row_locator.h"

namespace columnar {
namespace {

bool IsSeenByAll(Relation table, TransactionId xid) {
  return pg::Call([&] { return GlobalVisTestIsRemovableXid(GlobalVisTestFor(table), xid); });
}

// An index notes a dead entry without WAL, so the commit that killed the row must be on disk.
bool IsDurable(Relation table, TransactionId xid, Snapshot snapshot) {
  // A row that is updated fast leaves a growing trail of versions. About this many visits to them
  // cost as much as a flush.
  constexpr uint32_t kVisitsPerFlush = 512;
  // A check of uniqueness holds the locks of the row and of the index's page, so all would wait.
  const uint32_t most_visits = kVisitsPerFlush * (IsMVCCSnapshot(snapshot) ? 1 : 8);
  static uint32_t wasted_visits = 0;
  return !RelationIsPermanent(table) || pg::Call([&] {
    const XLogRecPtr commit = TransactionIdGetCommitLSN(xid);
    if (!XLogNeedsFlush(commit)) return true;
    if (++wasted_visits < most_visits) return false;
    wasted_visits = 0;
    XLogFlush(commit);
    return true;
  });
}

bool IsEntryDead(Relation table, const RowLocator& locator, Snapshot snapshot) {
  const auto is_old = [table, snapshot](TransactionId xid) {
    return IsSeenByAll(table, xid) && IsDurable(table, xid, snapshot);
  };
  return locator.DeadSince(CopyRule::Current(), is_old).has_value();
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
  if (all_dead != nullptr) *all_dead = !row && IsEntryDead(fetch->rel, locator, snapshot);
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

// For an entry that somebody has found dead, by a horizon or a directory other than the present.
// Standbys cancel the queries that do not see this xid, so it must be no later than need be.
TransactionId KnownDeadSince(Relation table, const RowLocator& locator) {
  for (const Stamp end :
       {DeletionOf(table, locator.id()).stamp, locator.Expiry(CopyRule::Current())}) {
    if (OutcomeOf(end.xid) == Outcome::kCommitted) return end.xid;
  }
  TransactionId horizon = CopyRule::ForEverybody(table).horizon();
  TransactionIdRetreat(horizon);
  return horizon;
}

// Tells an index that wants to make room which of its entries it may delete.
TransactionId FindDeletableEntries(Relation table, TM_IndexDeleteOp* request) {
  TransactionId newest = InvalidTransactionId;
  int deletable = 0;
  for (const TM_IndexDelete entry : std::span(request->deltids, request->ndeltids)) {
    bool& is_known = request->status[entry.id].knowndeletable;
    const RowLocator locator(table, entry.tid);
    auto since = locator.DeadSince(CopyRule::Current(),
                                   [&](TransactionId xid) { return IsSeenByAll(table, xid); });
    if (!since && is_known) since = KnownDeadSince(table, locator);
    if (!since) continue;
    is_known = true;
    request->deltids[deletable++] = entry;
    if (TransactionIdFollows(*since, newest)) newest = *since;
  }
  request->ndeltids = deletable;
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
