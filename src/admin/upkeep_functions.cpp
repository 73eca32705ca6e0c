// columnar.compact, columnar.expire and columnar.verify.

#include "admin/result_rows.h"
#include "admin/table_access.h"
#include "segment/segment_reader.h"
#include "table/table_reader.h"
#include "table/write/segment_builder.h"
#include "worker/maintained_table.h"

namespace columnar {
namespace {

void RequireWritable(const char* function) {
  pg::Call([&] {
    PreventCommandIfReadOnly(function);
    PreventCommandIfParallelMode(function);
  });
}

TableSummary SummarizeNow(Relation table) {
  const FreshSnapshot snapshot;
  return Summarize(table, snapshot.get());
}

std::vector<PlannedMerge> PlanTidyingNow(Relation table, const TableOptions& options) {
  const FreshSnapshot snapshot;
  const TableReader reader(table, snapshot.get(), TableReader::Purpose::kUpkeep);
  const SegmentSpec spec = SpecOf(table, options);
  return PlanTidying(
      Summarize(table, snapshot.get()), options, TimeWindows(table, options),
      [&](const SegmentEntry& entry) { return !HasSameLayout(reader.Open(entry)->spec(), spec); });
}

void CompactTable(Relation table) {
  LockForMaintenance(table, true);
  const MaintainedTable maintained(table);
  const TableOptions options = OptionsOf(table);
  const TableSummary summary = SummarizeNow(table);
  // First, so that the new segments can use the space.
  if (summary.has_garbage) maintained.ReclaimSpace();
  if (summary.tail_rows > 0) maintained.FlushTail(summary.tail_rows);
  const PlannedMerge split = PlanSplit(summary, TimeWindows(table, options));
  if (!split.segment_ids.empty()) maintained.MergeSegments(split);
  for (const PlannedMerge& merge : PlanTidyingNow(table, options)) maintained.MergeSegments(merge);
  maintained.CompleteIndexes();
}

std::vector<ExpiredWindow> ExpireTable(Relation table, int64_t cutoff, bool is_dry_run) {
  if (is_dry_run) {
    const FreshSnapshot snapshot;
    return ExpireWindows(table, snapshot.get(), cutoff, true);
  }
  LockForMaintenance(table, true);
  return MaintainedTable(table).ApplyRetention();
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_compact) {
  RequireWritable("columnar.compact()");
  RequireMaintainer(PG_GETARG_OID(0));
  ForEachColumnarMember(PG_GETARG_OID(0), RowExclusiveLock, CompactTable);
  PG_RETURN_VOID();
}

COLUMNAR_SQL_FUNCTION(columnar_expire) {
  const Oid relation = PG_GETARG_OID(0);
  const bool is_dry_run = PG_GETARG_BOOL(1);
  if (is_dry_run) {
    RequireFigures(relation);
  } else {
    RequireWritable("columnar.expire()");
    RequireMaintainer(relation);
  }
  ResultRows rows(fcinfo);
  bool has_retention = false;
  ForEachColumnarMember(
      relation, is_dry_run ? AccessShareLock : RowExclusiveLock, [&](Relation table) {
        const std::optional<int64_t> cutoff = RetentionCutoff(OptionsOf(table));
        if (!cutoff) return;
        has_retention = true;
        for (const ExpiredWindow& expired : ExpireTable(table, *cutoff, is_dry_run)) {
          rows.ObjectId(RelationGetRelid(table))
              .Time(expired.window.begin)
              .Time(expired.window.end);
          rows.Bigint(expired.rows).Bigint(expired.bytes).Boolean(expired.dropped).End();
        }
      });
  if (!has_retention) {
    pg::Report(NOTICE, Format("table \"%s\" has no retention",
                              pg::Call([&] { return get_rel_name(relation); })));
  }
  PG_RETURN_VOID();
}

COLUMNAR_SQL_FUNCTION(columnar_verify) {
  RequireFigures(PG_GETARG_OID(0));
  ResultRows rows(fcinfo);
  ForEachColumnarMember(PG_GETARG_OID(0), AccessShareLock, [&](Relation table) {
    const FreshSnapshot snapshot;
    VerifyTable(table, [&](const std::string& place, const std::string& problem) {
      rows.ObjectId(RelationGetRelid(table)).Text(place).Text(problem).End();
    });
  });
  PG_RETURN_VOID();
}

}  // namespace columnar
