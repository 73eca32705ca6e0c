// Sequential, parallel and bitmap scans.

#include <numeric>

#include "pg/compat_table.h"
#include "pg/memory.h"
#include "pg/scan_meter.h"
#include "table/callbacks/install.h"
#include "table/callbacks/scan_state.h"
#include "table/read/row_locator.h"
#include "table/write/write_buffers.h"

namespace columnar {
namespace {

struct ParallelScan {
  ParallelTableScanDescData base;
  SharedScanPosition position;
  // All processes must use the same copies of the rows.
  TransactionId horizon_for_everybody;
};

void StartScan(TableScanDesc scan, ScanKey keys) {
  if (keys != nullptr) std::copy_n(keys, scan->rs_nkeys, scan->rs_key);
  if ((scan->rs_flags & SO_TYPE_SEQSCAN) != 0) pgstat_count_heap_scan(scan->rs_rd);
  if ((scan->rs_flags & SO_TYPE_SAMPLESCAN) != 0) {
    PredicateLockRelation(scan->rs_rd, scan->rs_snapshot);
  }
}

TableScanDesc BeginScan(Relation table, Snapshot snapshot, int key_count, ScanKey keys,
                        ParallelTableScanDesc parallel, uint32 flags) {
  MemoryContext context =
      AllocSetContextCreate(CurrentMemoryContext, "columnar scan", ALLOCSET_SMALL_SIZES);
  auto* scan = static_cast<ColumnarScan*>(MemoryContextAllocZero(context, sizeof(ColumnarScan)));
  scan->context = context;
  scan->state = pg::NewInContext<ScanState>(context);
  scan->base.rs_rd = table;
  scan->base.rs_snapshot = snapshot;
  scan->base.rs_nkeys = key_count;
  scan->base.rs_key = static_cast<ScanKey>(MemoryContextAlloc(context, key_count * sizeof *keys));
  scan->base.rs_flags = flags;
  scan->base.rs_parallel = parallel;
  RelationIncrementReferenceCount(table);
  StartScan(&scan->base, keys);
  return &scan->base;
}

void EndScan(TableScanDesc scan) {
  RelationDecrementReferenceCount(scan->rs_rd);
  if ((scan->rs_flags & SO_TEMP_SNAPSHOT) != 0) UnregisterSnapshot(scan->rs_snapshot);
  MemoryContextDelete(reinterpret_cast<ColumnarScan*>(scan)->context);
}

void Rescan(TableScanDesc scan, ScanKey keys, bool /*set_params*/, bool /*allow_strategy*/,
            bool /*allow_sync*/, bool /*allow_pagemode*/) {
  ScanState& state = StateOf(scan);
  if (state.rows && IsMVCCSnapshot(scan->rs_snapshot)) {
    state.rows->Restart();
  } else {
    state.rows.reset();
  }
  state.block = InvalidBlockNumber;
  state.offsets.clear();
  state.next_offset = 0;
  StartScan(scan, keys);
}

bool PassesScanKeys(TableScanDesc scan, TupleTableSlot* slot) {
  for (ScanKeyData& key : std::span(scan->rs_key, scan->rs_nkeys)) {
    bool is_null = false;
    const Datum value = slot_getattr(slot, key.sk_attno, &is_null);
    if (is_null || (key.sk_flags & SK_ISNULL) != 0 ||
        !DatumGetBool(FunctionCall2Coll(&key.sk_func, key.sk_collation, value, key.sk_argument))) {
      return false;
    }
  }
  return true;
}

bool NextScanRow(TableScanDesc scan, ScanDirection direction, TupleTableSlot* slot) {
  RowScan& rows = RowScanOf(scan);
  while (rows.Next(!ScanDirectionIsBackward(direction))) {
    rows.Store(slot);
    if (!PassesScanKeys(scan, slot)) continue;
    pgstat_count_heap_getnext(scan->rs_rd);
    return true;
  }
  ExecClearTuple(slot);
  return false;
}

Size EstimateParallelScan(Relation /*table*/) { return sizeof(ParallelScan); }

void ReinitializeParallelScan(Relation /*table*/, ParallelTableScanDesc scan) {
  SharedScanPosition& position = reinterpret_cast<ParallelScan*>(scan)->position;
  pg_atomic_init_u64(&position.next_block, 0);
  pg_atomic_init_u64(&position.next_tail_id, 0);
}

Size InitializeParallelScan(Relation table, ParallelTableScanDesc scan) {
  FlushTable(table);
  pg::InitializeParallelScan(table, *scan);
  ReinitializeParallelScan(table, scan);
  reinterpret_cast<ParallelScan*>(scan)->horizon_for_everybody =
      RecoveryInProgress() ? InvalidTransactionId : CopyRule::ForEverybody(table).horizon();
  return sizeof(ParallelScan);
}

// No offsets stand for all.
void BeginBitmapBlock(TableScanDesc scan, BlockNumber block,
                      std::span<const OffsetNumber> offsets) {
  ScanState& state = StateOf(scan);
  state.block = block;
  state.next_offset = 0;
  state.offsets.assign(offsets.begin(), offsets.end());
  if (!offsets.empty()) return;
  state.offsets.resize(kRowsPerTidBlock);
  std::iota(state.offsets.begin(), state.offsets.end(), FirstOffsetNumber);
}

bool NextBitmapRow(TableScanDesc scan, TupleTableSlot* slot) {
  ScanState& state = StateOf(scan);
  while (state.next_offset < state.offsets.size()) {
    if (FetchForScan(scan, state.block, state.offsets[state.next_offset++], slot)) {
      pgstat_count_heap_fetch(scan->rs_rd);
      return true;
    }
  }
  return false;
}

}  // namespace

RowScan& RowScanOf(TableScanDesc scan) {
  std::optional<RowScan>& rows = StateOf(scan).rows;
  if (rows) return *rows;
  auto* parallel = reinterpret_cast<ParallelScan*>(scan->rs_parallel);
  CopyRule rule = CopyRule::For(scan->rs_snapshot);
  if (scan->rs_snapshot->snapshot_type == SNAPSHOT_ANY) {
    rule = parallel != nullptr ? CopyRule::Before(parallel->horizon_for_everybody)
                               : CopyRule::ForEverybody(scan->rs_rd);
  }
  return rows.emplace(scan->rs_rd, scan->rs_snapshot, rule, TableReader::Purpose::kQuery,
                      parallel != nullptr ? &parallel->position : nullptr);
}

bool FetchForScan(TableScanDesc scan, BlockNumber block, OffsetNumber offset,
                  TupleTableSlot* slot) {
  ItemPointerData tid;
  ItemPointerSet(&tid, block, offset);
  const std::optional<StoredRow> row = RowLocator(scan->rs_rd, tid).Fetch(scan->rs_snapshot);
  if (!row) return false;
  row->Store(scan->rs_rd, slot);
  pg::MeterScan(1, row->record.size());
  return true;
}

void InstallScanCallbacks(TableAmRoutine& routine) {
  routine.scan_begin = kGuarded<BeginScan>;
  routine.scan_end = EndScan;
  routine.scan_rescan = Rescan;
  routine.scan_getnextslot = kGuarded<NextScanRow>;
  routine.parallelscan_estimate = EstimateParallelScan;
  routine.parallelscan_initialize = kGuarded<InitializeParallelScan>;
  routine.parallelscan_reinitialize = ReinitializeParallelScan;
  pg::SetBitmapScan<kGuarded<BeginBitmapBlock>, kGuarded<NextBitmapRow>>(routine);
}

}  // namespace columnar
