#include "table/upkeep/vacuum_indexes.h"

#include "pg/compat_table.h"
#include "storage/inserters.h"
#include "storage/row_id_set.h"
#include "storage/row_marks.h"
#include "storage/tail.h"
#include "storage/visibility.h"
#include "table/maintenance.h"
#include "table/read/segment_cache.h"
#include "table/table_indexes.h"
#include "table/upkeep/reclaim.h"

namespace columnar {
namespace {

// Returns false if those who are writing to the table now do not finish in a moment.
bool OutwaitWriters(Relation table) {
  constexpr int kMostWaitsOf10Ms = 25;
  return pg::Call([&] {
    LOCKTAG tag;
    SET_LOCKTAG_RELATION(tag, MyDatabaseId, RelationGetRelid(table));
    const VirtualTransactionId* writer = GetLockConflicts(&tag, ShareLock, nullptr);
    for (int waits = 0; VirtualTransactionIdIsValid(*writer);) {
      CHECK_FOR_INTERRUPTS();
      if (VirtualXactLock(*writer, false)) {
        ++writer;
      } else if (++waits > kMostWaitsOf10Ms) {
        return false;
      } else {
        pg_usleep(10'000);
      }
    }
    return true;
  });
}

// The rows that somebody may still see. No insert in `range` is in flight.
RowIdSet ListLivingRows(Relation table, IdRange range) {
  // Others' horizons leave out VACUUM's snapshot, so only this keeps copies from going.
  const MaintenanceLock lock(table, MaintenanceLock::Kind::kReclaim, true);
  const int kilobytes = pg::IsAutovacuumWorker() && autovacuum_work_mem != -1
                            ? autovacuum_work_mem
                            : maintenance_work_mem;
  RowIdSet living(range, kilobytes * size_t{1024});
  const auto directory = Directory::Of(table, ReadMetapage(table));
  for (const SegmentEntry& segment : directory->entries()) {
    if (Stands(segment.created) && segment.max_row_id >= range.begin &&
        segment.min_row_id < living.range().end) {
      VisitIdsOf(table, segment, [&](IdRange ids) { living.Add(ids); });
    }
  }
  TailCursor rows(table, living.range());
  while (const auto row = rows.Next()) {
    if (Stands(row->stamps.inserted)) living.Add(row->id);
  }
  MarkCursor marks(table, living.range());
  while (const auto mark = marks.Next()) {
    if (mark->deleted().xid == FrozenTransactionId) living.Remove(mark->id);
  }
  return living;
}

struct DeadEntryTest {
  const RowIdSet& living;
  RowId next_row_id;
};

bool IsDeadEntry(ItemPointer tid, void* state) {
  const auto& test = *static_cast<const DeadEntryTest*>(state);
  const RowId id = RowIdOf(*tid, test.next_row_id);
  return test.living.Covers(id) && !test.living.Contains(id);
}

IndexVacuumInfo DescribeVacuum(Relation table, Relation index, const IndexCleaning& cleaning) {
  IndexVacuumInfo info = {};
  info.index = index;
  info.message_level = DEBUG2;
  info.num_heap_tuples = cleaning.live_rows;
  info.strategy = cleaning.strategy;
  pg::SetTableOf(info, table);
  return info;
}

}  // namespace

bool VacuumIndexes(Relation table, std::span<Relation> indexes, const IndexCleaning& cleaning) {
  std::vector<IndexBulkDeleteResult*> results(indexes.size());
  const Metapage meta = ReadMetapage(table);
  // Retention frees the oldest rows' inserters by itself. Those of updated rows are only worth the
  // search once they are many.
  constexpr double kLiveRowsPerDeadRow = 4;
  const bool forgets =
      !meta.IsEmpty(TreeId::kInserters) &&
      static_cast<double>(meta.dead_rows) * kLiveRowsPerDeadRow > cleaning.live_rows;
  const bool deletes = cleaning.deletes && (forgets || HasTidIndex(table));
  const bool is_complete = !deletes || OutwaitWriters(table);
  IdRange rest = {meta.row_id_floor,
                  is_complete ? meta.next_row_id : FencedIds(meta, cleaning.horizon)};
  while (deletes && rest.begin < rest.end) {
    const RowIdSet living = ListLivingRows(table, rest);
    DeadEntryTest test = {living, meta.next_row_id};
    for (size_t i = 0; i < indexes.size(); ++i) {
      if (!HoldsTids(RelationGetRelid(indexes[i]))) continue;
      IndexVacuumInfo info = DescribeVacuum(table, indexes[i], cleaning);
      results[i] =
          pg::Call([&] { return index_bulk_delete(&info, results[i], IsDeadEntry, &test); });
    }
    ForgetInserters(table, living.range(),
                    [&](RowId id) { return living.Covers(id) && !living.Contains(id); });
    rest.begin = living.range().end;
  }
  for (size_t i = 0; i < indexes.size(); ++i) {
    IndexVacuumInfo info = DescribeVacuum(table, indexes[i], cleaning);
    pg::Call([&] {
      const IndexBulkDeleteResult* result = index_vacuum_cleanup(&info, results[i]);
      if (result == nullptr || result->estimated_count) return;
      pg::UpdateClassStatistics(indexes[i], result->num_pages, result->num_index_tuples, false,
                                InvalidTransactionId, InvalidMultiXactId);
    });
  }
  return is_complete;
}

}  // namespace columnar
