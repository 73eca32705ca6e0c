// The table's file as a whole, and its size for the planner.

#include <cmath>

#include "pg/compat_storage.h"
#include "pg/compat_table.h"
#include "table/callbacks/install.h"
#include "table/table_reader.h"
#include "table/write/write_buffers.h"

namespace columnar {
namespace {

void CreateTableFile(Relation table, const pg::FileLocator* locator, char persistence,
                     TransactionId* frozen_xid, MultiXactId* min_multixact) {
  // Into the old file, which a rollback brings back.
  FlushTable(table);
  *frozen_xid = RecentXmin;
  *min_multixact = GetOldestMultiXactId();
  SMgrRelation file = RelationCreateStorage(*locator, persistence, true);
  if (persistence == RELPERSISTENCE_UNLOGGED) {
    smgrcreate(file, INIT_FORKNUM, false);
    log_smgrcreate(locator, INIT_FORKNUM);
    smgrimmedsync(file, INIT_FORKNUM);
  }
  smgrclose(file);
}

void TruncateTableFile(Relation table) {
  FlushTable(table);
  RelationTruncate(table, 0);
}

void CopyTableFile(Relation table, const pg::FileLocator* locator) {
  FlushTable(table);
  FlushRelationBuffers(table);
  const char persistence = table->rd_rel->relpersistence;
  SMgrRelation copy = RelationCreateStorage(*locator, persistence, true);
  RelationCopyStorage(RelationGetSmgr(table), copy, MAIN_FORKNUM, persistence);
  if (persistence == RELPERSISTENCE_UNLOGGED) {
    smgrcreate(copy, INIT_FORKNUM, false);
    log_smgrcreate(locator, INIT_FORKNUM);
    RelationCopyStorage(RelationGetSmgr(table), copy, INIT_FORKNUM, persistence);
  }
  RelationDropStorage(table);
  smgrclose(copy);
}

// Gives the pages that a heap would have. PostgreSQL's own paths then weigh a scan against an index
// as they do there, and the custom scan has costs of its own.
void EstimateTableSize(Relation table, int32* widths, BlockNumber* pages, double* tuples,
                       double* all_visible_share) {
  constexpr int kHeapBytesPerRow = MAXALIGN(SizeofHeapTupleHeader) + sizeof(ItemIdData);
  // A table that has never been analyzed may be about to grow under a cached plan.
  constexpr double kPagesOfNewTable = 10;

  const TableEstimate estimate = EstimateTable(table);
  const double stored_rows = estimate.segment_rows + estimate.tail_rows;
  const double rows_per_page = std::max<size_t>(
      (BLCKSZ - SizeOfPageHeaderData) / (get_rel_data_width(table, widths) + kHeapBytesPerRow), 1);
  double heap_pages = std::ceil(stored_rows / rows_per_page);
  *tuples = stored_rows - estimate.deleted_rows;
  if (heap_pages < kPagesOfNewTable && table->rd_rel->reltuples < 0 &&
      !table->rd_rel->relhassubclass) {
    heap_pages = kPagesOfNewTable;
    *tuples = heap_pages * rows_per_page;
  }
  *pages = static_cast<BlockNumber>(std::min<double>(heap_pages, MaxBlockNumber));
  *all_visible_share = 0;
}

}  // namespace

void InstallFileCallbacks(TableAmRoutine& routine) {
  pg::NewFileCallback(routine) = kGuarded<CreateTableFile>;
  routine.relation_nontransactional_truncate = kGuarded<TruncateTableFile>;
  routine.relation_copy_data = kGuarded<CopyTableFile>;
  routine.relation_size = table_block_relation_size;
  routine.relation_needs_toast_table = [](Relation) { return false; };
  routine.relation_estimate_size = kGuarded<EstimateTableSize>;
}

}  // namespace columnar
