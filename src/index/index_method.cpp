// The index access method. Parts are written with their segments and read by the table's own scan,
// so PostgreSQL has nothing to insert, delete or scan here.

#include "index/index_options.h"
#include "index/index_rules.h"
#include "index/part_writer.h"
#include "pg/guard.h"
#include "table/access_method.h"

namespace columnar {
namespace {

// Returns how many rows the parts cover.
double BuildAllParts(Relation table, Relation index) {
  if (!IsColumnar(table)) return 0;
  // Segments that only older snapshots see can do without parts. Those that a concurrent build
  // does not see get theirs from their writers.
  Snapshot snapshot = pg::Call([] { return RegisterSnapshot(GetLatestSnapshot()); });
  const TableReader reader(table, snapshot, TableReader::Purpose::kUpkeep);
  const std::vector<IndexedColumn> columns = ColumnsOfIndex(table, index);
  int64_t total_rows = 0;
  for (const SegmentEntry& segment : reader.segments()) total_rows += segment.rows;
  pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_TOTAL, total_rows);
  int64_t done_rows = 0;
  for (const SegmentEntry& segment : reader.segments()) {
    for (const IndexedColumn& column : columns) {
      if (!HasPart(column, segment.id)) BuildPart(reader, segment, column);
    }
    done_rows += segment.rows;
    pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_DONE, done_rows);
  }
  pg::Call([&] { UnregisterSnapshot(snapshot); });
  return static_cast<double>(total_rows);
}

IndexBuildResult* BuildInvertedIndex(Relation table, Relation index, IndexInfo* info) {
  return pg::Entry([&] {
    CheckIndexDefinition(table, index);
    // Not for a rebuild: two of those would deadlock on each other's index.
    if (index->rd_createSubid != InvalidSubTransactionId || info->ii_Concurrent) {
      CheckIndexesAgree(table, index);
      WarnUnlessColumnar(table, index);
    }
    auto* result = static_cast<IndexBuildResult*>(palloc(sizeof(IndexBuildResult)));
    result->index_tuples = BuildAllParts(table, index);
    result->heap_tuples = -1;  // leaves the table's statistics alone
    return result;
  });
}

void EstimateUnusedIndexCost(PlannerInfo*, IndexPath*, double, Cost* startup, Cost* total,
                             Selectivity* selectivity, double* correlation, double* pages) {
  *startup = *total = disable_cost;
  *selectivity = 1;
  *correlation = *pages = 0;
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_inverted_handler) {
  IndexAmRoutine* routine = makeNode(IndexAmRoutine);
  routine->amcanmulticol = true;
  routine->amparallelvacuumoptions = VACUUM_OPTION_NO_PARALLEL;
  routine->ambuild = BuildInvertedIndex;
  routine->ambuildempty = [](Relation) {};
  routine->aminsert = [](Relation, Datum*, bool*, ItemPointer, Relation, IndexUniqueCheck, bool,
                         IndexInfo*) { return false; };
  routine->ambulkdelete = [](IndexVacuumInfo*, IndexBulkDeleteResult* result,
                             IndexBulkDeleteCallback, void*) { return result; };
  routine->amvacuumcleanup = [](IndexVacuumInfo*, IndexBulkDeleteResult* result) { return result; };
  routine->amcostestimate = EstimateUnusedIndexCost;
  routine->amoptions = ParseIndexOptions;
  routine->amvalidate = [](Oid) { return true; };
  // Without amgettuple and amgetbitmap nothing scans it, but PostgreSQL wants these to exist.
  routine->ambeginscan = RelationGetIndexScan;
  routine->amrescan = [](IndexScanDesc, ScanKey, int, ScanKey, int) {};
  routine->amendscan = [](IndexScanDesc) {};
  PG_RETURN_POINTER(routine);
}

}  // namespace columnar
