#include "worker/maintained_table.h"

#include "index/missing_parts.h"
#include "pg/fault_point.h"
#include "pg/guard.h"
#include "worker/job_history.h"

namespace columnar {
namespace {

MergeResult RunMerge(Relation table, Task task, MergeRequest request, uint64_t expected_rows) {
  MergeResult result;
  RecordJob(RelationGetRelid(table), task, [&](const ProgressReporter& report) {
    JobFigures figures{.input_segments = request.segment_ids.size(), .rows_total = expected_rows};
    report(figures);
    request.progress = [&](uint64_t rows) {
      figures.rows_done = rows;
      report(figures);
    };
    const FreshSnapshot snapshot;
    result = Merge(table, snapshot.get(), request);
    pg::FaultPoint(task == Task::kMerge ? "after_merge" : "after_group_commit");
    report({result.input_segments, result.output_segments, result.rows_written, result.rows_written,
            result.bytes_written});
  });
  return result;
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

std::optional<int64_t> RetentionCutoff(const TableOptions& options) {
  if (!options.retention) return {};
  // Without a time zone, so that days and months are UTC's, as the windows are.
  return pg::Call([&] {
    return DatumGetTimestamp(DirectFunctionCall2(timestamp_mi_interval,
                                                 TimestampGetDatum(GetCurrentTimestamp()),
                                                 PointerGetDatum(&*options.retention)));
  });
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

void MaintainedTable::FlushTail(uint64_t expected_rows) const {
  MergeRequest request;
  request.tail = true;
  RunMerge(table_, Task::kGroupCommit, std::move(request), expected_rows);
}

bool MaintainedTable::MergeSegments(const PlannedMerge& merge) const {
  MergeRequest request;
  request.segment_ids = merge.segment_ids;
  return RunMerge(table_, Task::kMerge, std::move(request), merge.rows).input_segments > 0;
}

std::vector<ExpiredWindow> MaintainedTable::ApplyRetention() const {
  std::vector<ExpiredWindow> windows;
  RecordJob(RelationGetRelid(table_), Task::kRetention, [&](const ProgressReporter& report) {
    // The options are read after the snapshot is taken, so a row that was inserted after the
    // retention was lifted is never dropped by it.
    const FreshSnapshot snapshot;
    pg::Call(AcceptInvalidationMessages);
    const std::optional<int64_t> cutoff = RetentionCutoff(OptionsOf(table_));
    if (!cutoff) return;
    windows = ExpireWindows(table_, snapshot.get(), *cutoff, false);
    uint64_t rows = 0;
    for (const ExpiredWindow& window : windows) rows += window.dropped ? window.rows : 0;
    report({.rows_total = rows, .rows_done = rows});
  });
  return windows;
}

void MaintainedTable::ReclaimSpace() const {
  RecordJob(RelationGetRelid(table_), Task::kReclaim, [&](const ProgressReporter&) {
    const FreshSnapshot snapshot;
    Reclaim(table_);
  });
}

void MaintainedTable::CompleteIndexes() const {
  RecordJob(RelationGetRelid(table_), Task::kIndex, [&](const ProgressReporter& report) {
    const FreshSnapshot snapshot;
    report(
        {.input_segments = static_cast<uint64_t>(BuildMissingIndexParts(table_, snapshot.get()))});
  });
}

}  // namespace columnar
