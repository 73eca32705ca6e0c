#include "pg/compat_table.h"
#include "pg/fault_point.h"
#include "table/callbacks/install.h"
#include "table/maintenance.h"
#include "table/upkeep/reclaim.h"
#include "table/upkeep/tid_index_use.h"
#include "table/upkeep/vacuum_indexes.h"

namespace columnar {
namespace {

struct ReclaimedTable {
  TransactionId horizon;
  TransactionId frozen;
  RowId floor;
  double live_rows;
};

// The worker cannot reclaim meanwhile, so this does not sleep as autovacuum otherwise would.
ReclaimedTable ReclaimForVacuum(Relation table, TransactionId freeze_limit) {
  const MaintenanceLock lock(table, MaintenanceLock::Kind::kReclaim, true);
  Snapshot snapshot = pg::Call([] { return RegisterSnapshot(GetLatestSnapshot()); });
  const TransactionId horizon = ReclaimHorizon(table, snapshot->xmin);
  const TransactionId frozen =
      ReclaimAndFreeze(table, horizon, TransactionIdOlder(freeze_limit, horizon));
  const uint64_t live_rows = Summarize(table, snapshot).LiveRows();
  TidIndexUse(table, snapshot, live_rows).Record();
  pg::Call([&] { UnregisterSnapshot(snapshot); });
  return {horizon, frozen, LowestIdInUse(table, horizon), static_cast<double>(live_rows)};
}

// Returns whether the table has indexes. Has no object with a destructor.
bool CleanIndexes(Relation table, const ReclaimedTable& reclaimed, bool is_enabled,
                  BufferAccessStrategy strategy) {
  const Metapage meta = ReadMetapage(table);
  const bool deletes =
      is_enabled && (meta.dead_rows > 0 || reclaimed.floor - meta.row_id_floor > kTidCapacity / 4);
  int count = 0;
  Relation* indexes = nullptr;
  vac_open_indexes(table, RowExclusiveLock, &count, &indexes);
  const bool is_complete =
      !is_enabled || VacuumIndexes(table, {indexes, static_cast<size_t>(count)},
                                   {reclaimed.horizon, deletes, reclaimed.live_rows, strategy});
  vac_close_indexes(count, indexes, NoLock);
  if (!HasMetapage(table)) return count > 0;

  const bool is_clean = deletes || count == 0;
  // If entries were left, some of the count stays, and brings autovacuum back.
  const uint64_t cleaned_rows = is_complete ? meta.dead_rows : meta.dead_rows / 2;
  FinishVacuum(table, is_clean ? reclaimed.floor : 0, is_clean ? cleaned_rows : 0,
               reclaimed.horizon);
  return count > 0;
}

// Has no object with a destructor.
void VacuumTable(Relation table, VacuumParams* parameters, BufferAccessStrategy strategy) {
  const TimestampTz start = GetCurrentTimestamp();
  pgstat_progress_start_command(PROGRESS_COMMAND_VACUUM, RelationGetRelid(table));
  const pg::FreezeLimits limits = pg::FreezeLimitsFor(table, *parameters);
  const ReclaimedTable reclaimed = ReclaimForVacuum(table, limits.xid);
  const double live_rows = reclaimed.live_rows;
  pg::FaultPoint("vacuum_reclaimed");
  const bool has_indexes =
      CleanIndexes(table, reclaimed, parameters->index_cleanup != VACOPTVALUE_DISABLED, strategy);
  ShrinkTable(table, parameters->truncate == VACOPTVALUE_ENABLED);

  const BlockNumber pages = RelationGetNumberOfBlocks(table);
  pg::UpdateClassStatistics(table, pages, live_rows, has_indexes, reclaimed.frozen,
                            limits.multixact);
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
