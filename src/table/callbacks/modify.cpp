// INSERT, DELETE, UPDATE and row locks.

#include "pg/compat_table.h"
#include "storage/tail.h"
#include "table/callbacks/install.h"
#include "table/read/row_slot.h"
#include "table/replication/change_log.h"
#include "table/row_comparison.h"
#include "table/table_indexes.h"
#include "table/write/row_claim.h"
#include "table/write/write_buffers.h"

namespace columnar {
namespace {

void InsertMany(Relation table, TupleTableSlot** slots, int count, CommandId cid, int options,
                BulkInsertStateData* /*bulk*/) {
  const std::span rows(slots, count);
  InsertRows(table, rows, {cid, (options & TABLE_INSERT_FROZEN) != 0});
  if ((options & TABLE_INSERT_NO_LOGICAL) == 0) PublishInserts(table, rows);
  pgstat_count_heap_insert(table, count);
}

void InsertOne(Relation table, TupleTableSlot* slot, CommandId cid, int options,
               BulkInsertStateData* bulk) {
  InsertMany(table, &slot, 1, cid, options, bulk);
}

void InsertSpeculatively(Relation table, TupleTableSlot* slot, CommandId cid, int /*options*/,
                         BulkInsertStateData* /*bulk*/, uint32 token) {
  InsertRows(table, {&slot, 1}, {cid, false, HasTidIndex(table) ? token : 0});
  pgstat_count_heap_insert(table, 1);
}

void CompleteSpeculation(Relation table, TupleTableSlot* slot, uint32 /*token*/, bool succeeded) {
  if (succeeded) PublishInserts(table, {&slot, 1});
  // Only an index that holds TIDs can make it fail, and with one the row is in the tail.
  if (!HasTidIndex(table)) return;
  const RowId id = RowIdOf(slot->tts_tid, ReadMetapage(table).next_row_id);
  ReviseTail(table, {id, id + 1}, [&](RowId, TailStamps& stamps) {
    stamps = {succeeded ? stamps.inserted : Stamp{}, {}};
    return true;
  });
  if (!succeeded) pgstat_count_heap_delete(table);
}

TM_Result ReportClaim(const ClaimResult& claimed, RowId id, TM_FailureData* failure) {
  if (claimed.result == TM_Ok) return TM_Ok;
  const RowDeletion& deletion = claimed.deletion;
  failure->ctid = TidOf(deletion.successor != kNoRowId ? deletion.successor : id);
  if ((deletion.flags & RowDeletion::kLeftPartition) != 0) {
    ItemPointerSetMovedPartitions(&failure->ctid);
  }
  failure->xmax = deletion.stamp.xid;
  failure->cmax = claimed.result == TM_SelfModified ? deletion.stamp.cid : InvalidCommandId;
  return claimed.result;
}

ClaimResult RemoveRow(Relation table, TargetRow& row, RowClaim claim) {
  if (IsInParallelMode()) {
    throw Error(ERRCODE_INVALID_TRANSACTION_STATE,
                "cannot change rows during a parallel operation");
  }
  claim.deletion->segment = row.stored.segment_id;
  claim.deletion->position = row.stored.position;
  ClaimResult claimed = ClaimRow(table, row, claim);
  if (claimed.result == TM_Invisible) {
    throw Error(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, "attempted to change an invisible row");
  }
  if (claimed.result == TM_WouldBlock) claimed.result = TM_BeingModified;
  if (claimed.result == TM_Ok) {
    ItemPointerData tid = TidOf(row.locator.id());
    pg::Call([&] { CheckForSerializableConflictIn(table, &tid, ItemPointerGetBlockNumber(&tid)); });
  }
  return claimed;
}

TM_Result DeleteRow(Relation table, ItemPointer tid, CommandId cid, Snapshot /*snapshot*/,
                    Snapshot crosscheck, bool wait, TM_FailureData* failure,
                    bool leaves_partition) {
  TargetRow row = TargetRow::Of(table, RowLocator(table, *tid));
  RowDeletion deletion;
  if (leaves_partition) deletion.flags = RowDeletion::kLeftPartition;
  const ClaimResult claimed =
      RemoveRow(table, row,
                {LockTupleExclusive, cid, wait ? LockWaitBlock : LockWaitSkip, XLTW_Delete,
                 deletion, crosscheck});
  if (claimed.result == TM_Ok) {
    PublishDelete(table, row.stored);
    pg::Call([&] { pgstat_count_heap_delete(table); });
  }
  return ReportClaim(claimed, row.locator.id(), failure);
}

// Whether the update changes a column that a foreign key could refer to.
bool ChangesKey(Relation table, const StoredRow& old_row, TupleTableSlot* new_row) {
  return pg::Call([&] {
    Bitmapset* keys = RelationGetIndexAttrBitmap(table, INDEX_ATTR_BITMAP_KEY);
    if (keys == nullptr) return false;
    TupleTableSlot* slot = table_slot_create(table, nullptr);
    old_row.Store(table, slot);
    const bool changes = !HaveSameValues(slot, new_row, keys);
    ExecDropSingleTupleTableSlot(slot);
    bms_free(keys);
    return changes;
  });
}

TM_Result UpdateRow(Relation table, ItemPointer old_tid, TupleTableSlot* slot, CommandId cid,
                    Snapshot /*snapshot*/, Snapshot crosscheck, bool wait, TM_FailureData* failure,
                    LockTupleMode* mode, pg::IndexUpdates* update_indexes) {
  TargetRow row = TargetRow::Of(table, RowLocator(table, *old_tid));
  *mode = ChangesKey(table, row.stored, slot) ? LockTupleExclusive : LockTupleNoKeyExclusive;
  *update_indexes = pg::kUpdateNoIndex;
  RowDeletion deletion;
  deletion.successor = NextRowIdFor(table, cid);
  const ClaimResult claimed = RemoveRow(
      table, row,
      {*mode, cid, wait ? LockWaitBlock : LockWaitSkip, XLTW_Update, deletion, crosscheck});
  if (claimed.result != TM_Ok) return ReportClaim(claimed, row.locator.id(), failure);
  InsertRows(table, {&slot, 1}, {cid});
  PublishUpdate(table, row.stored, slot);
  if (claimed.holds_lock) LabelSlotAsLocked(slot);
  pg::Call([&] { pg::CountUpdate(table); });
  *update_indexes = pg::kUpdateAllIndexes;
  return TM_Ok;
}

// Follows the updates that have committed or are this transaction's. Nothing if they end in a
// delete.
std::optional<RowId> LatestVersionAfter(Relation table, RowDeletion update) {
  for (;;) {
    pg::CheckForInterrupts();
    if ((update.flags & RowDeletion::kLeftPartition) != 0) {
      throw Error(
          ERRCODE_T_R_SERIALIZATION_FAILURE,
          "tuple to be locked was already moved to another partition due to concurrent update");
    }
    const RowId id = update.successor;
    if (id == kNoRowId) return std::nullopt;
    update = DeletionOf(table, id);
    const Outcome outcome = OutcomeOf(update.stamp.xid);
    if (outcome == Outcome::kAborted || outcome == Outcome::kRunning) return id;
  }
}

TM_Result LockRow(Relation table, ItemPointer tid, Snapshot /*snapshot*/, TupleTableSlot* slot,
                  CommandId cid, LockTupleMode mode, LockWaitPolicy wait, uint8 flags,
                  TM_FailureData* failure) {
  RowClaim claim = {mode, cid, wait};
  claim.follows_updates = (flags & TUPLE_LOCK_FLAG_LOCK_UPDATE_IN_PROGRESS) != 0;
  failure->traversed = false;
  TargetRow row = TargetRow::Of(table, RowLocator(table, *tid));
  ClaimResult claimed = ClaimRow(table, row, claim);
  while (claimed.result == TM_Updated && (flags & TUPLE_LOCK_FLAG_FIND_LAST_VERSION) != 0) {
    failure->traversed = true;
    const std::optional<RowId> latest = LatestVersionAfter(table, claimed.deletion);
    if (!latest) {
      claimed.result = TM_Deleted;
      break;
    }
    *tid = TidOf(*latest);
    row = TargetRow::Of(table, RowLocator(table, *latest));
    claimed = ClaimRow(table, row, claim);
    // This command, or a later one, has made that version.
    if (claimed.result == TM_Invisible) claimed = {TM_SelfModified, {row.stored.version.inserted}};
  }
  row.stored.Store(table, slot);
  if (claimed.result == TM_Ok) LabelSlotAsLocked(slot);
  return ReportClaim(claimed, row.locator.id(), failure);
}

void FinishBulkInsert(Relation table, int /*options*/) { FlushTable(table); }

}  // namespace

void InstallModifyCallbacks(TableAmRoutine& routine) {
  routine.tuple_insert = kGuarded<InsertOne>;
  routine.multi_insert = kGuarded<InsertMany>;
  routine.tuple_insert_speculative = kGuarded<InsertSpeculatively>;
  routine.tuple_complete_speculative = kGuarded<CompleteSpeculation>;
  routine.tuple_delete = kGuarded<DeleteRow>;
  routine.tuple_update = kGuarded<UpdateRow>;
  routine.tuple_lock = kGuarded<LockRow>;
  routine.finish_bulk_insert = kGuarded<FinishBulkInsert>;
}

}  // namespace columnar
