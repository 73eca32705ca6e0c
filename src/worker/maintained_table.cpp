#include "worker/maintained_table.h"

#include "index/missing_parts.h"
#include "pg/fault_point.h"
#include "pg/guard.h"
#include "storage/metapage.h"
#include "storage/visibility.h"
#include "table/upkeep/tid_index_use.h"
#include "worker/job_history.h"
#include "worker/relation_state.h"
#include "worker/retention.h"

namespace columnar {
namespace {

using LockKind = MaintenanceLock::Kind;

// Runs FlushTail or Merge as a job.
template <typename Request, typename Rewrite>
MergeResult RunRewrite(Relation table, Task task, Rewrite rewrite, Request request,
                       JobFigures figures) {
  MergeResult result;
  RecordJob(RelationGetRelid(table), task, [&](const ProgressReporter& report) {
    report(figures);
    request.progress = [&](uint64_t rows) {
      figures.rows_done = rows;
      report(figures);
    };
    const FreshSnapshot snapshot;
    result = rewrite(table, snapshot.get(), request);
    pg::FaultPoint(task == Task::kMerge ? "after_merge" : "after_group_commit");
    report({result.input_segments, result.output_segments, result.rows_written, result.rows_written,
            result.bytes_written});
  });
  return result;
}

MergeResult RunMerge(Relation table, Task task, const PlannedMerge& merge) {
  return RunRewrite(table, task, Merge, merge.request,
                    {.input_segments = merge.request.segment_ids.size(), .rows_total = merge.rows});
}

}  // namespace

FreshSnapshot::FreshSnapshot()
    : snapshot_(pg::Call([] {
        CommandCounterIncrement();
        PushCopiedSnapshot(GetTransactionSnapshot());
        UpdateActiveSnapshotCommandId();
        return GetActiveSnapshot();
      })) {}

FreshSnapshot::~FreshSnapshot() {
  if (!pg::IsUnwinding()) PopActiveSnapshot();
}

TableSummary SummarizeNow(Relation table) {
  const FreshSnapshot snapshot;
  return Summarize(table, snapshot.get());
}

MaintainedTable::MaintainedTable(Relation table) : table_(table) {
  GetUserIdAndSecContext(&user_, &security_context_);
  SetUserIdAndSecContext(table->rd_rel->relowner,
                         security_context_ | SECURITY_RESTRICTED_OPERATION);
  settings_level_ = NewGUCNestLevel();
}

MaintainedTable::~MaintainedTable() {
  if (pg::IsUnwinding()) return;
  AtEOXact_GUC(false, settings_level_);
  SetUserIdAndSecContext(user_, security_context_);
}

void MaintainedTable::GroupCommit(const TableSummary& summary, SparseWindows sparse) const {
  COLUMNAR_ASSERT(MaintenanceLock::IsInScope(LockKind::kGroupCommit));
  const Oid relation = RelationGetRelid(table_);
  const uint64_t backlog = StateOf(relation).backlog_bytes;
  if (summary.HasTail()) {
    RunRewrite(table_, Task::kGroupCommit, FlushTail, RewriteRequest{sparse},
               {.rows_total = summary.tail_rows});
  }
  const PlannedMerge join = PlanJoin(summary, OptionsOf(table_));
  if (!join.empty()) RunMerge(table_, Task::kGroupCommit, join);
  ChangeState(relation, [&](RelationState& state) {
    state.backlog_bytes -= std::min(state.backlog_bytes, backlog);
  });
}

bool MaintainedTable::MergeSegments(const PlannedMerge& merge) const {
  COLUMNAR_ASSERT(MaintenanceLock::IsInScope(LockKind::kMerge));
  return RunMerge(table_, Task::kMerge, merge).input_segments > 0;
}

Expiry MaintainedTable::ApplyRetention(std::optional<int64_t> cutoff) const {
  COLUMNAR_ASSERT(MaintenanceLock::IsInScope(LockKind::kRetention));
  Expiry expiry;
  RecordJob(RelationGetRelid(table_), Task::kRetention, [&](const ProgressReporter& report) {
    // The options are read after the snapshot is taken, so a row that was inserted after the
    // retention was lifted is never dropped by it.
    const FreshSnapshot snapshot;
    pg::Call(AcceptInvalidationMessages);
    if (OptionsOf(table_).retention_bytes) {
      TidIndexUse(table_, snapshot.get(), Summarize(table_, snapshot.get()).LiveRows()).Record();
    }
    if (!cutoff) cutoff = RetentionCutoff(table_, snapshot.get());
    if (!cutoff) return;
    expiry = ExpireWindows(table_, snapshot.get(), *cutoff, false);
    uint64_t rows = 0;
    for (const ExpiredWindow& window : expiry.windows) rows += window.dropped ? window.rows : 0;
    report({.rows_total = rows, .rows_done = rows});
  });
  return expiry;
}

bool MaintainedTable::ReclaimSpace() const {
  RecordJob(RelationGetRelid(table_), Task::kReclaim, [&](const ProgressReporter&) {
    const FreshSnapshot snapshot;
    Reclaim(table_);
  });
  const auto directory = Directory::Of(table_, ReadMetapage(table_));
  return std::ranges::none_of(directory->entries(), [](const SegmentEntry& segment) {
    return segment.HasLedger() || HasTakenEffect(segment.removed);
  });
}

void MaintainedTable::CompleteIndexes() const {
  COLUMNAR_ASSERT(MaintenanceLock::IsInScope(LockKind::kMerge));
  RecordJob(RelationGetRelid(table_), Task::kIndex, [&](const ProgressReporter& report) {
    const FreshSnapshot snapshot;
    RouteRows(table_, snapshot.get());
    report(
        {.input_segments = static_cast<uint64_t>(BuildMissingIndexParts(table_, snapshot.get()))});
  });
}

}  // namespace columnar
