// columnar.compact, columnar.expire and columnar.verify.

#include "admin/result_rows.h"
#include "admin/table_access.h"
#include "options/option_value.h"
#include "options/restrictions.h"
#include "segment/segment_reader.h"
#include "table/table_reader.h"
#include "table/write/segment_builder.h"
#include "worker/maintained_table.h"
#include "worker/retention.h"

namespace columnar {
namespace {

void RequireWritable(const char* function) {
  pg::Call([&] {
    PreventCommandIfReadOnly(function);
    PreventCommandIfParallelMode(function);
  });
}

using LockKind = MaintenanceLock::Kind;

// Calls `plan` with the table as it is now, and a test for segments with an outdated layout.
template <typename Plan>
auto PlanNow(Relation table, Plan&& plan) {
  const FreshSnapshot snapshot;
  const TableReader reader(table, snapshot.get(), TableReader::Purpose::kUpkeep);
  const SegmentSpec spec = SpecOf(table, OptionsOf(table));
  return plan(Summarize(table, snapshot.get()), [&](const SegmentEntry& entry) {
    return !HasSameLayout(reader.Open(entry)->spec(), spec);
  });
}

void CompressTail(Relation table, const MaintainedTable& maintained) {
  const MaintenanceLock lock(table, LockKind::kGroupCommit, true);
  TableSummary tail = SummarizeNow(table);
  tail.segments.clear();
  maintained.GroupCommit(tail, SparseWindows::kKeepFew);
}

void CompactTable(Relation table) {
  MaintenanceLock merging(table, LockKind::kMerge, true);
  merging.KeepUntilTransactionEnds();
  const MaintainedTable maintained(table);
  // First, so that the new segments can use the space.
  if (SummarizeNow(table).has_garbage) {
    const MaintenanceLock lock(table, LockKind::kReclaim, true);
    maintained.ReclaimSpace();
  }
  CompressTail(table, maintained);

  const TableOptions options = OptionsOf(table);
  const TimeWindows windows(table, options);
  const PlannedMerge regrouping = PlanNow(table, [&](const auto& summary, const auto& is_outdated) {
    return PlanRegrouping(summary, windows, is_outdated);
  });
  if (!regrouping.empty()) maintained.MergeSegments(regrouping);
  const auto tidying = PlanNow(table, [&](const auto& summary, const auto& is_outdated) {
    return PlanTidying(summary, options, windows, is_outdated);
  });
  for (const PlannedMerge& merge : tidying) maintained.MergeSegments(merge);
  maintained.CompleteIndexes();
}

// The argument older_than of columnar.expire.
class OlderThan {
 public:
  OlderThan(Oid type, Datum value) : type_(type) {
    if (type == INTERVALOID) {
      age_ = *DatumGetIntervalP(value);
      if (age_->month < 0 || age_->day < 0 || age_->time < 0) {
        throw Error(ERRCODE_INVALID_PARAMETER_VALUE, "older_than must not be a negative interval");
      }
    } else if (type == UNKNOWNOID || type == TEXTOID) {
      const char* literal = pg::Call(
          [&] { return type == TEXTOID ? TextDatumGetCString(value) : DatumGetCString(value); });
      age_ = OptionValue("older_than", literal).AsInterval();
    } else if (type == TIMESTAMPTZOID || type == TIMESTAMPOID) {
      moment_ = DatumGetTimestamp(value);
    } else if (type == DATEOID) {
      moment_ =
          DatumGetTimestamp(pg::Call([&] { return DirectFunctionCall1(date_timestamp, value); }));
    } else {
      throw Error(ERRCODE_DATATYPE_MISMATCH,
                  "older_than must be an interval, a timestamp or a date");
    }
  }

  int64_t CutoffOf(Relation table) const {
    CheckFitForExpiry(table);
    if (age_) return CutoffOfAge(table, *age_);
    if (type_ == TIMESTAMPTZOID) return AsColumnTime(table, moment_);
    if (HasLocalTimes(table)) return moment_;
    // As a comparison with the column would read it.
    return pg::Call([&] {
      return DatumGetTimestampTz(
          DirectFunctionCall1(timestamp_timestamptz, TimestampGetDatum(moment_)));
    });
  }

 private:
  Oid type_;
  std::optional<Interval> age_;
  Timestamp moment_ = 0;
};

Expiry ExpireTable(Relation table, std::optional<int64_t> cutoff, bool is_dry_run) {
  if (is_dry_run) {
    const FreshSnapshot snapshot;
    if (!cutoff) cutoff = RetentionCutoff(table, snapshot.get());
    return cutoff ? ExpireWindows(table, snapshot.get(), *cutoff, true) : Expiry{};
  }
  const MaintenanceLock retention(table, LockKind::kRetention, true);
  // Rows that a worker was just moving would have to wait.
  const MaintenanceLock group_commit(table, LockKind::kGroupCommit, true);
  const MaintainedTable maintained(table);
  if (!cutoff && OptionsOf(table).retention_bytes) CompressTail(table, maintained);
  return maintained.ApplyRetention(cutoff);
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_compact) {
  RequireWritable("columnar.compact()");
  RequireMaintainer(PG_GETARG_OID(0));
  ForEachColumnarMember(PG_GETARG_OID(0), RowExclusiveLock, CompactTable);
  PG_RETURN_VOID();
}

COLUMNAR_SQL_FUNCTION(columnar_expire) {
  ResultRows rows(fcinfo);
  if (PG_ARGISNULL(0) || PG_ARGISNULL(1)) PG_RETURN_VOID();
  const Oid relation = PG_GETARG_OID(0);
  const bool is_dry_run = PG_GETARG_BOOL(1);
  std::optional<OlderThan> older_than;
  if (PG_NARGS() > 2 && !PG_ARGISNULL(2)) {
    older_than.emplace(get_fn_expr_argtype(fcinfo->flinfo, 2), PG_GETARG_DATUM(2));
  }
  if (is_dry_run) {
    RequireFigures(relation);
  } else {
    RequireWritable("columnar.expire()");
    // Whoever maintains a table may apply its retention, but not choose one.
    older_than ? RequireOwner(relation) : RequireMaintainer(relation);
  }
  bool has_retention = false;
  ForEachColumnarMember(
      relation, is_dry_run ? AccessShareLock : RowExclusiveLock, [&](Relation table) {
        const TableOptions options = OptionsOf(table);
        if (!older_than && !options.retention && !options.retention_bytes) return;
        has_retention = true;
        const Expiry expiry = ExpireTable(
            table, older_than ? std::optional(older_than->CutoffOf(table)) : std::nullopt,
            is_dry_run);
        if (!expiry.obstacle.empty()) {
          pg::Report(
              NOTICE,
              Format("expired rows of table \"%s\" have to wait", RelationGetRelationName(table)),
              expiry.obstacle);
        }
        for (const ExpiredWindow& expired : expiry.windows) {
          rows.ObjectId(RelationGetRelid(table))
              .Time(expired.window.begin)
              .Time(expired.window.end);
          rows.Bigint(expired.rows).Bigint(expired.bytes).Boolean(expired.dropped).End();
        }
      });
  if (!has_retention && !older_than) {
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
