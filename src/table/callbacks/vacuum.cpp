#include "pg/compat_table.h"
#include "table/callbacks/install.h"
#include "table/maintenance.h"
#include "table/read/row_locator.h"
#include "table/table_indexes.h"
#include "table/upkeep/reclaim.h"

namespace columnar {
namespace {

struct DeadEntryTest {
  Relation table;
  TransactionId horizon;
};

// Asking about each entry needs no list of dead rows, and lets them be reclaimed before VACUUM.
bool IsDeadEntry(ItemPointer tid, void* state) {
  const auto& test = *static_cast<const DeadEntryTest*>(state);
  const auto is_old = [&](TransactionId xid) { return TransactionIdPrecedes(xid, test.horizon); };
  return RowLocator(test.table, *tid).DeadSince(CopyRule::Before(test.horizon), is_old).has_value();
}

void VacuumIndex(Relation index, DeadEntryTest* test, Relation table, double live_rows,
                 BufferAccessStrategy strategy) {
  IndexVacuumInfo info = {};
  info.index = index;
  info.message_level = DEBUG2;
  info.num_heap_tuples = live_rows;
  info.strategy = strategy;
  pg::SetTableOf(info, table);
  IndexBulkDeleteResult* result = nullptr;
  if (test != nullptr && HoldsTids(RelationGetRelid(index))) {
    result = index_bulk_delete(&info, nullptr, kGuarded<IsDeadEntry>, test);
  }
  result = index_vacuum_cleanup(&info, result);
  if (result != nullptr && !result->estimated_count) {
    pg::UpdateClassStatistics(index, result->num_pages, result->num_index_tuples, false,
                              InvalidTransactionId, InvalidMultiXactId);
  }
}

// Returns whether the table has indexes.
bool VacuumIndexes(Relation table, const VacuumParams& parameters, TransactionId horizon,
                   double live_rows, BufferAccessStrategy strategy) {
  const Metapage meta = ReadMetapage(table);
  const RowId floor = LowestIdInUse(table, horizon);
  const bool is_enabled = parameters.index_cleanup != VACOPTVALUE_DISABLED;
  const bool deletes =
      is_enabled && (meta.dead_rows > 0 || floor - meta.row_id_floor > kTidCapacity / 4);
  DeadEntryTest test = {table, horizon};

  int count = 0;
  Relation* indexes = nullptr;
  vac_open_indexes(table, RowExclusiveLock, &count, &indexes);
  for (int i = 0; i < count && is_enabled; ++i) {
    VacuumIndex(indexes[i], deletes ? &test : nullptr, table, live_rows, strategy);
  }
  vac_close_indexes(count, indexes, NoLock);

  if (HasMetapage(table)) FinishVacuum(table, deletes || count == 0 ? floor : kNoRowId, horizon);
  return count > 0;
}

double CountLiveRows(Relation table, Snapshot snapshot) {
  const TableSummary summary = Summarize(table, snapshot);
  uint64_t rows = summary.tail_rows;
  for (const auto& segment : summary.segments) rows += segment.entry.rows - segment.deleted_rows;
  return static_cast<double>(rows);
}

// Has no object with a destructor.
void VacuumTable(Relation table, VacuumParams* parameters, BufferAccessStrategy strategy) {
  const TimestampTz start = GetCurrentTimestamp();
  // A waiting autovacuum could not give way to others' DDL, and it will be back.
  const bool waits = (parameters->options & VACOPT_SKIP_LOCKED) == 0 &&
                     (!pg::IsAutovacuumWorker() || parameters->is_wraparound);
  if (!LockForMaintenance(table, waits)) return;
  pgstat_progress_start_command(PROGRESS_COMMAND_VACUUM, RelationGetRelid(table));
  const pg::FreezeLimits limits = pg::FreezeLimitsFor(table, *parameters);
  Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
  const TransactionId horizon = ReclaimHorizon(table, snapshot->xmin);
  const TransactionId frozen = TransactionIdOlder(limits.xid, horizon);

  ReclaimAndFreeze(table, horizon, frozen);
  const double live_rows = CountLiveRows(table, snapshot);
  UnregisterSnapshot(snapshot);
  const bool has_indexes = VacuumIndexes(table, *parameters, horizon, live_rows, strategy);
  ShrinkTable(table, parameters->truncate == VACOPTVALUE_ENABLED);

  const BlockNumber pages = RelationGetNumberOfBlocks(table);
  pg::UpdateClassStatistics(table, pages, live_rows, has_indexes, frozen, limits.multixact);
  pg::ReportVacuum(table, live_rows, static_cast<double>(ReadMetapage(table).dead_rows), start);
  pgstat_progress_end_command();
  ereport((parameters->options & VACOPT_VERBOSE) != 0 ? INFO : DEBUG2,
          errmsg("finished vacuuming \"%s\": %.0f rows remain in %u pages",
                 RelationGetRelationName(table), live_rows, pages));
}

}  // namespace

void InstallVacuumCallback(TableAmRoutine& routine) {
  routine.relation_vacuum = kGuarded<VacuumTable>;
}

}  // namespace columnar
