#include "views/write/pending.h"

#include "pg/hooks.h"
#include "pg/memory.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/captured_columns.h"
#include "views/compute/single_row.h"
#include "views/definition/program.h"
#include "views/write/arrivals.h"
#include "views/write/changes.h"

namespace columnar::views {
namespace {

// A batch is applied when it has grown to this, unless the view needs each load in one piece.
constexpr size_t kBatchBytes = size_t{8} << 20;
constexpr int kRowsBetweenSizeChecks = 64;

struct PendingBatch {
  Oid state;
  SubTransactionId subtransaction;
  RowChanges changes;
  int64_t row_count;
  // A reader in an inner subtransaction applies the batch there. It is then kept until that is
  // known not to roll back.
  SubTransactionId applied_in;
  MemoryContext memory;
};

// In TopTransactionContext.
List* pending_batches = NIL;
List* truncated_partitions = NIL;

PendingBatch* BatchFor(const ContinuousView& view) {
  const SubTransactionId subtransaction = GetCurrentSubTransactionId();
  const CommandId command = WritingCommand();
  for (auto* batch : Each<PendingBatch*>(pending_batches)) {
    // Logical replication makes a command of each row.
    if (batch->state == view.state && batch->subtransaction == subtransaction &&
        batch->applied_in == InvalidSubTransactionId &&
        (batch->changes.command == command || IsLogicalWorker())) {
      return batch;
    }
  }
  MemoryContext memory =
      AllocSetContextCreate(TopTransactionContext, "captured rows", ALLOCSET_DEFAULT_SIZES);
  auto* batch = static_cast<PendingBatch*>(MemoryContextAllocZero(memory, sizeof(PendingBatch)));
  batch->state = view.state;
  batch->subtransaction = subtransaction;
  batch->changes.command = command;
  batch->memory = memory;
  MemoryContext outer = MemoryContextSwitchTo(TopTransactionContext);
  pending_batches = lappend(pending_batches, batch);
  MemoryContextSwitchTo(outer);
  return batch;
}

Tuplestorestate* BeginRows(const PendingBatch& batch) {
  MemoryContext outer = MemoryContextSwitchTo(batch.memory);
  ResourceOwner owner = CurrentResourceOwner;
  CurrentResourceOwner = TopTransactionResourceOwner;
  Tuplestorestate* rows = tuplestore_begin_heap(false, false, 2 * kBatchBytes / 1024);
  CurrentResourceOwner = owner;
  MemoryContextSwitchTo(outer);
  return rows;
}

// What they point to may be truncated before the row is applied.
void FetchExternalValues(TupleDesc type, Datum* values, const bool* nulls) {
  for (int i = 0; i < type->natts; ++i) {
    if (!nulls[i] && TupleDescAttr(type, i)->attlen == -1 &&
        VARATT_IS_EXTERNAL(DatumGetPointer(values[i]))) {
      values[i] = PointerGetDatum(
          detoast_external_attr(reinterpret_cast<varlena*>(DatumGetPointer(values[i]))));
    }
  }
}

void StoreSoleInsert(PendingBatch* batch, const ContinuousView& view) {
  RowChanges& changes = batch->changes;
  changes.inserted = BeginRows(*batch);
  TupleTableSlot* slot = MakeSingleTupleTableSlot(view.program->row_type, &TTSOpsMinimalTuple);
  tuplestore_puttupleslot(changes.inserted, ExecStoreMinimalTuple(changes.sole_insert, slot, true));
  ExecDropSingleTupleTableSlot(slot);
  changes.sole_insert = nullptr;
}

void DiscardBatch(PendingBatch* batch) {
  pending_batches = list_delete_ptr(pending_batches, batch);
  for (Tuplestorestate* rows : {batch->changes.inserted, batch->changes.deleted}) {
    if (rows != nullptr) tuplestore_end(rows);
  }
  MemoryContextDelete(batch->memory);
}

void ApplyBatch(PendingBatch* batch) {
  batch->applied_in = GetCurrentSubTransactionId();
  MemoryContext outer = MemoryContextSwitchTo(batch->memory);
  const bool needs_snapshot = !ActiveSnapshotSet();
  if (needs_snapshot) PushActiveSnapshot(GetTransactionSnapshot());
  if (const ContinuousView* view = FindViewByState(batch->state)) {
    if (batch->changes.sole_insert != nullptr && !HasSingleRowProgram(*view))
      StoreSoleInsert(batch, *view);
    ApplyRowChanges(*view, batch->changes);
  }
  if (needs_snapshot) PopActiveSnapshot();
  MemoryContextSwitchTo(outer);
  if (batch->applied_in == batch->subtransaction) DiscardBatch(batch);
}

[[gnu::hot]] PendingBatch* FindUnapplied(CommandId first, CommandId end) {
  for (auto* batch : Each<PendingBatch*>(pending_batches)) {
    if (batch->applied_in == InvalidSubTransactionId && batch->changes.command >= first &&
        batch->changes.command < end) {
      return batch;
    }
  }
  return nullptr;
}

bool NeedsWholeLoads(const ContinuousView& view) {
  return !view.sources.is_linear ||
         (OidIsValid(view.target) && (view.query->hasAggs || view.query->groupClause != NIL));
}

[[gnu::hot]] void ApplyAtStatementEnd(const pg::QueryCall& call) {
  call.Run();
  const QueryDesc* query = call.query;
  if (query->operation != CMD_SELECT || query->plannedstmt->hasModifyingCTE)
    FinishCommands(query->estate->es_output_cid);
}

[[gnu::hot]] void OnTransactionEnd(XactEvent event) {
  if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE) {
    FinishCommands(FirstCommandId);
  } else {
    pending_batches = NIL;
    truncated_partitions = NIL;
  }
}

void OnSubtransactionEnd(SubXactEvent event, SubTransactionId ended, SubTransactionId parent) {
  if (event != SUBXACT_EVENT_COMMIT_SUB && event != SUBXACT_EVENT_ABORT_SUB) return;
  const bool committed = event == SUBXACT_EVENT_COMMIT_SUB;
  for (int i = list_length(pending_batches) - 1; i >= 0; --i) {
    auto* batch = static_cast<PendingBatch*>(list_nth(pending_batches, i));
    if (batch->subtransaction == ended) {
      if (committed) {
        batch->subtransaction = parent;
      } else {
        DiscardBatch(batch);
      }
    } else if (batch->applied_in == ended) {
      batch->applied_in = committed ? parent : InvalidSubTransactionId;
      if (batch->applied_in == batch->subtransaction) DiscardBatch(batch);
    }
  }
}

}  // namespace

void AddPendingRow(const ContinuousView& view, RowEvent event, bool is_deleted, Datum* values,
                   bool* nulls) {
  PendingBatch* batch = BatchFor(view);
  batch->changes.has_updates |= event == RowEvent::kUpdate;
  batch->changes.are_restored |= event == RowEvent::kRestore;
  FetchExternalValues(view.program->row_type, values, nulls);
  if (batch->row_count == 0 && !is_deleted && event == RowEvent::kPlain) {
    MemoryContext outer = MemoryContextSwitchTo(batch->memory);
    batch->changes.sole_insert = pg::FormMinimalTuple(view.program->row_type, values, nulls);
    MemoryContextSwitchTo(outer);
    batch->row_count = 1;
    return;
  }
  if (batch->changes.sole_insert != nullptr) StoreSoleInsert(batch, view);
  Tuplestorestate*& rows = is_deleted ? batch->changes.deleted : batch->changes.inserted;
  if (rows == nullptr) rows = BeginRows(*batch);
  tuplestore_putvalues(rows, view.program->row_type, values, nulls);
  if (++batch->row_count % kRowsBetweenSizeChecks == 0 && !NeedsWholeLoads(view) &&
      (MemoryContextMemAllocated(batch->memory, true) > kBatchBytes ||
       !tuplestore_in_memory(rows))) {
    ApplyBatch(batch);
  }
}

void AddPendingColumns(const ContinuousView& view, RowEvent event, Oid table,
                       const RowBatch& rows) {
  PendingBatch* batch = BatchFor(view);
  RowChanges& changes = batch->changes;
  changes.are_restored |= event == RowEvent::kRestore;
  if (changes.sole_insert != nullptr) StoreSoleInsert(batch, view);
  if (changes.inserted_columns == nullptr)
    changes.inserted_columns = pg::NewInContext<OfferedRows>(batch->memory);
  AppendCapturedColumns(view, table, rows, changes.inserted_columns);
  batch->row_count += rows.rows();
  NoteArrivingRows(view, table, static_cast<int64_t>(rows.rows()));
  if (NeedsWholeLoads(view)) {
    // The rest of the load may come as rows, and those can spill.
    if (changes.inserted == nullptr) changes.inserted = BeginRows(*batch);
    StoreAsRows(view, *changes.inserted_columns, changes.inserted);
    *changes.inserted_columns = {};
  } else if (changes.inserted_columns->bytes > kBatchBytes) {
    ApplyBatch(batch);
  }
}

void AddPendingStaleness(const ContinuousView& view) {
  BatchFor(view)->changes.makes_all_stale = true;
}

void AddPendingStaleKey(const ContinuousView& view, int mark_key, NullableDatum value) {
  constexpr int kMostStaleKeys = 500;
  PendingBatch* batch = BatchFor(view);
  RowChanges& changes = batch->changes;
  changes.makes_all_stale |= list_length(changes.stale_keys) == kMostStaleKeys;
  if (changes.makes_all_stale) return;
  const auto* type =
      TupleDescAttr(view.program->result_type, list_nth_int(view.program->mark_keys, mark_key));
  for (auto* known : Each<StaleKey*>(changes.stale_keys)) {
    if (known->mark_key == mark_key && known->value.isnull == value.isnull &&
        (value.isnull ||
         datum_image_eq(known->value.value, value.value, type->attbyval, type->attlen))) {
      return;
    }
  }
  MemoryContext outer = MemoryContextSwitchTo(batch->memory);
  if (!value.isnull) {
    value.value = type->attlen == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(value.value))
                                     : datumCopy(value.value, type->attbyval, type->attlen);
  }
  changes.stale_keys = lappend(changes.stale_keys, PallocCopy(StaleKey{mark_key, value}));
  MemoryContextSwitchTo(outer);
}

void NoteTruncation(Oid partition) {
  MemoryContext outer = MemoryContextSwitchTo(TopTransactionContext);
  truncated_partitions = list_append_unique_oid(truncated_partitions, partition);
  MemoryContextSwitchTo(outer);
}

bool MayBeInTruncation(Oid table) {
  return list_member_oid(truncated_partitions, table) &&
         DatumGetInt32(OidFunctionCall0(F_PG_TRIGGER_DEPTH)) > 0;
}

[[gnu::hot]] void ApplyPending(CommandId first, CommandId end) {
  // Applying a batch can run statements that add and remove others.
  while (PendingBatch* batch = FindUnapplied(first, end)) ApplyBatch(batch);
}

[[gnu::hot]] void FinishCommands(CommandId first) {
  ApplyPending(first);
  CheckArrivals(first);
}

bool HasPending(Snapshot snapshot) {
  return FindUnapplied(FirstCommandId, snapshot->curcid) != nullptr;
}

void InitPending() {
  pg::AroundExecutorFinish(pg::Phase::kViews, ApplyAtStatementEnd);
  pg::OnTransaction(pg::Phase::kViews, OnTransactionEnd);
  pg::OnSubtransaction(pg::Phase::kViews, OnSubtransactionEnd);
}

}  // namespace columnar::views
