#include "worker/table_visit.h"

#include <algorithm>

#include "index/missing_parts.h"
#include "options/open_relation.h"
#include "table/access_method.h"
#include "worker/attempt.h"
#include "worker/settings.h"

namespace columnar {
namespace {

constexpr int kMostNapsBetweenRepeats = 16;

// Returns false if the table is locked. Passes over one that is gone, or no longer columnar.
bool WithTableIfFree(Oid relation, LOCKMODE mode, const std::function<bool(Relation)>& body) {
  if (!pg::Call([&] { return ConditionalLockRelationOid(relation, mode); })) return false;
  const OpenRelation table(relation, NoLock, OpenRelation::IfMissing::kSkip);
  return !table || !IsColumnar(table.get()) || body(table.get());
}

// Now if some row may have expired; otherwise about when the first will.
TimestampTz RetentionDue(const TableSummary& summary, const TableOptions& options,
                         const TimeWindows& windows) {
  const std::optional<int64_t> cutoff = RetentionCutoff(options);
  if (!cutoff) return DT_NOEND;
  // Finding old rows in the tail means reading it, which is not worth it if they leave it soon.
  if (summary.tail_rows > 0 && options.group_commit_interval_us > Naps(kMostNapsBetweenRepeats)) {
    return DT_NOBEGIN;
  }
  int64_t first_end = INT64_MAX;
  for (const auto& segment : summary.segments) {
    const SegmentEntry& entry = segment.entry;
    if (entry.time_column != windows.column()) return DT_NOBEGIN;
    if (entry.min_time > entry.max_time) continue;
    first_end = std::min(first_end, windows.Bounds(windows.NumberOf(entry.min_time)).end);
  }
  if (first_end <= *cutoff) return DT_NOBEGIN;
  TimestampTz due = 0;
  return pg_add_s64_overflow(first_end, GetCurrentTimestamp() - *cutoff, &due) ? DT_NOEND : due;
}

}  // namespace

TableVisit::TableVisit(Oid table) : table_(table) {
  needed_from_.values.fill(DT_NOEND);
  needed_from_[Task::kInspect] = DT_NOBEGIN;
  if (!IsDue(Task::kInspect)) return;
  if (!AttemptTask(table_, Task::kInspect, [&] { return Inspect(); }).is_done()) {
    needed_from_.values.fill(DT_NOEND);
    needed_from_[Task::kInspect] = DT_NOBEGIN;
    return;
  }
  needed_from_[Task::kInspect] = DT_NOEND;
  ChangeState(table_, [&](RelationState& state) {
    const TimestampTz now = GetCurrentTimestamp();
    for (size_t i = 0; i < kTaskNames.size(); ++i) {
      const auto task = static_cast<Task>(i);
      if (task != Task::kView && needed_from_[task] > now) state.Settle(task);
    }
  });
}

bool TableVisit::Inspect() {
  return WithTableIfFree(table_, AccessShareLock, [&](Relation table) {
    Assess(table);
    return true;
  });
}

void TableVisit::Assess(Relation table) {
  const FreshSnapshot snapshot;
  const TableOptions options = OptionsOf(table);
  const TimeWindows windows(table, options);
  const TableSummary summary = Summarize(table, snapshot.get());

  ScheduleGroupCommit(summary, options);
  needed_from_[Task::kRetention] = RetentionDue(summary, options, windows);
  if (summary.has_garbage) needed_from_[Task::kReclaim] = DT_NOBEGIN;
  if (HasMissingIndexParts(table, snapshot.get())) needed_from_[Task::kIndex] = DT_NOBEGIN;
  merges_ = PlanByPolicy(summary, options, windows);
  if (!merges_.empty()) needed_from_[Task::kMerge] = merges_.front().due;
}

void TableVisit::ScheduleGroupCommit(const TableSummary& summary, const TableOptions& options) {
  tail_rows_ = summary.tail_rows;
  ChangeState(table_, [&](RelationState& state) {
    if (tail_rows_ == 0) {
      state.tail_since = 0;
    } else if (state.tail_since == 0) {
      state.tail_since = GetCurrentTimestamp();
    }
  });
  if (tail_rows_ == 0) return;
  // If there was no room for the state, this reads 0, and the rows are overdue.
  needed_from_[Task::kGroupCommit] =
      summary.tail_bytes >= static_cast<uint64_t>(options.group_commit_bytes)
          ? DT_NOBEGIN
          : StateOf(table_).tail_since + options.group_commit_interval_us;
}

bool TableVisit::IsDue(Task task) const {
  const TimestampTz now = GetCurrentTimestamp();
  return needed_from_[task] <= now && StateOf(table_).pauses[task].until <= now;
}

TimestampTz TableVisit::NextDue() const {
  const RelationState state = StateOf(table_);
  TimestampTz due = DT_NOEND;
  for (size_t i = 0; i < kTaskNames.size(); ++i) {
    due = std::min(due, std::max(needed_from_.values[i], state.pauses.values[i].until));
  }
  return due;
}

bool TableVisit::Perform(Task task, const std::function<void(const MaintainedTable&)>& job) {
  if (!IsDue(task)) return false;
  const auto locked_job = [&](Relation table) {
    if (!LockForMaintenance(table, false)) return false;
    job(MaintainedTable(table));
    return true;
  };
  const auto body = [&] { return WithTableIfFree(table_, RowExclusiveLock, locked_job); };
  if (!AttemptTask(table_, task, body).is_done()) return false;
  ChangeState(table_, [&](RelationState& state) {
    if (state.failure.task == task) state.failure = {};
  });
  return true;
}

void TableVisit::BackOff(Task task) const {
  ChangeState(table_, [&](RelationState& state) { state.BackOff(task, kMostNapsBetweenRepeats); });
}

void TableVisit::ExpectGarbage() {
  needed_from_[Task::kReclaim] = DT_NOBEGIN;
  ChangeState(table_, [](RelationState& state) { state.pauses[Task::kReclaim] = {}; });
}

void TableVisit::RunQuickTasks() {
  bool has_dropped = false;
  if (Perform(Task::kRetention, [&](const MaintainedTable& table) {
        has_dropped = std::ranges::any_of(table.ApplyRetention(), &ExpiredWindow::dropped);
      })) {
    if (has_dropped) {
      ChangeState(table_, [](RelationState& state) { state.Settle(Task::kRetention); });
      ExpectGarbage();
    } else {
      BackOff(Task::kRetention);
    }
  }
  if (Perform(Task::kGroupCommit,
              [&](const MaintainedTable& table) { table.FlushTail(tail_rows_); })) {
    needed_from_[Task::kGroupCommit] = DT_NOEND;
    ChangeState(table_, [](RelationState& state) {
      state.Settle(Task::kGroupCommit);
      state.tail_since = 0;
    });
    ExpectGarbage();
  }
  if (Perform(Task::kReclaim, &MaintainedTable::ReclaimSpace)) BackOff(Task::kReclaim);
}

void TableVisit::RunLongTask() {
  if (!IsDue(Task::kMerge)) {
    if (Perform(Task::kIndex, &MaintainedTable::CompleteIndexes)) BackOff(Task::kIndex);
    return;
  }
  // After a failure another merge has its turn, so that a damaged segment holds up only its own.
  const TimestampTz now = GetCurrentTimestamp();
  const auto due = std::ranges::count_if(merges_, [&](auto& merge) { return merge.due <= now; });
  const PlannedMerge& merge =
      merges_[StateOf(table_).pauses[Task::kMerge].attempts % std::max<ptrdiff_t>(due, 1)];
  bool has_merged = false;
  const auto job = [&](const MaintainedTable& table) { has_merged = table.MergeSegments(merge); };
  if (!Perform(Task::kMerge, job)) return;
  if (!has_merged) return BackOff(Task::kMerge);
  ChangeState(table_, [](RelationState& state) { state.Settle(Task::kMerge); });
  ExpectGarbage();
}

}  // namespace columnar
