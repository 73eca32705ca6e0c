#include "worker/table_visit.h"

#include <algorithm>

#include "index/missing_parts.h"
#include "options/open_relation.h"
#include "storage/visibility.h"
#include "table/access_method.h"
#include "worker/attempt.h"
#include "worker/retention.h"
#include "worker/settings.h"
#include "worker/size_cap.h"

namespace columnar {
namespace {

constexpr int kMostNapsBetweenRepeats = 16;

MaintenanceLock::Kind LockKindOf(Task task) {
  switch (task) {
    case Task::kRetention:
      return MaintenanceLock::Kind::kRetention;
    case Task::kGroupCommit:
      return MaintenanceLock::Kind::kGroupCommit;
    case Task::kReclaim:
      return MaintenanceLock::Kind::kReclaim;
    default:
      return MaintenanceLock::Kind::kMerge;
  }
}

TimestampTz GroupCommitDue(const TableSummary& summary, const TableOptions& options) {
  const TimestampTz join_due = PlanJoin(summary, options).due;
  if (!summary.HasTail()) return join_due;
  if (summary.tail_bytes >= static_cast<uint64_t>(options.group_commit_bytes)) return DT_NOBEGIN;
  return std::min(join_due, summary.tail_since + options.group_commit_interval_us);
}

// Now if some row may have expired; otherwise about when the first will.
TimestampTz RetentionDue(Relation table, const TableSummary& summary, const TableOptions& options,
                         const TimeWindows& windows) {
  if (!options.retention) return DT_NOEND;
  // Finding old rows in the tail means reading it, which is not worth it if they leave it soon.
  if (summary.tail_rows > 0 && options.group_commit_interval_us > Naps(kMostNapsBetweenRepeats)) {
    return DT_NOBEGIN;
  }
  int64_t first_end = INT64_MAX;
  for (const auto& segment : summary.segments) {
    if (segment.entry.time_column != windows.column()) return DT_NOBEGIN;
    if (const auto numbers = windows.NumbersOf(segment.entry)) {
      first_end = std::min(first_end, windows.Bounds(numbers->first).end);
    }
  }
  const int64_t cutoff = CutoffOfAge(table, *options.retention);
  if (first_end <= cutoff) return DT_NOBEGIN;
  TimestampTz due = 0;
  return pg_add_s64_overflow(first_end, GetCurrentTimestamp() - cutoff, &due) ? DT_NOEND : due;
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
    if (needed_from_[Task::kGroupCommit] == DT_NOEND) state.backlog_bytes = 0;
  });
}

// Returns false if the table is locked. Passes over one that is gone, or no longer columnar.
bool TableVisit::WithTableIfFree(Task task, LOCKMODE mode,
                                 const std::function<bool(Relation)>& body) const {
  if (!pg::Call([&] { return ConditionalLockRelationOid(table_, mode); })) {
    NoteObstacle(task, "A transaction has locked the table.");
    return false;
  }
  const OpenRelation table(table_, NoLock, OpenRelation::IfMissing::kSkip);
  return !table || !IsColumnar(table.get()) || body(table.get());
}

void TableVisit::NoteObstacle(Task task, const std::string& reason) const {
  ChangeState(table_, [&](RelationState& state) {
    if (!reason.empty()) {
      state.obstacle = {task, GetCurrentTimestamp(), SharedMessage::Of(reason.c_str())};
    } else if (state.obstacle.task == task) {
      state.obstacle = {};
    }
  });
}

bool TableVisit::Inspect() {
  return WithTableIfFree(Task::kInspect, AccessShareLock, [&](Relation table) {
    Assess(table);
    return true;
  });
}

void TableVisit::Assess(Relation table) {
  const FreshSnapshot snapshot;
  const TableOptions options = OptionsOf(table);
  const TimeWindows windows(table, options);
  summary_ = SummarizeRoughly(table, snapshot.get());

  needed_from_[Task::kGroupCommit] = GroupCommitDue(summary_, options);
  needed_from_[Task::kRetention] = ExceedsRetentionSize(table, snapshot.get(), summary_)
                                       ? DT_NOBEGIN
                                       : RetentionDue(table, summary_, options, windows);
  if (summary_.has_garbage) needed_from_[Task::kReclaim] = DT_NOBEGIN;
  if (HasMissingIndexParts(table, snapshot.get()) || NeedsRoutes(table, snapshot.get())) {
    needed_from_[Task::kIndex] = DT_NOBEGIN;
  }
  merges_ = PlanByPolicy(summary_, options, windows, CopyRule::ForEverybody(table).horizon());
  if (!merges_.empty()) needed_from_[Task::kMerge] = merges_.front().due;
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
    MaintenanceLock lock(table, LockKindOf(task), false);
    if (!lock) return false;
    lock.KeepUntilTransactionEnds();
    if (task != Task::kRetention) NoteObstacle(task, "");
    job(MaintainedTable(table));
    return true;
  };
  const auto body = [&] { return WithTableIfFree(task, RowExclusiveLock, locked_job); };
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

void TableVisit::RunRetention() {
  Expiry expiry;
  if (!Perform(Task::kRetention,
               [&](const MaintainedTable& table) { expiry = table.ApplyRetention(); })) {
    return;
  }
  if (std::ranges::any_of(expiry.windows, &ExpiredWindow::dropped)) {
    ChangeState(table_, [](RelationState& state) { state.Settle(Task::kRetention); });
    ExpectGarbage();
  } else {
    BackOff(Task::kRetention);
  }
  NoteObstacle(Task::kRetention, expiry.obstacle);
}

void TableVisit::RunQuickTasks() {
  RunRetention();
  if (Perform(Task::kGroupCommit, [&](const MaintainedTable& table) {
        table.GroupCommit(summary_, SparseWindows::kPack);
      })) {
    needed_from_[Task::kGroupCommit] = DT_NOEND;
    ChangeState(table_, [](RelationState& state) { state.Settle(Task::kGroupCommit); });
    ExpectGarbage();
  }
  bool has_freed_all = false;
  if (!Perform(Task::kReclaim,
               [&](const MaintainedTable& table) { has_freed_all = table.ReclaimSpace(); })) {
    return;
  }
  BackOff(Task::kReclaim);
  ChangeState(table_, [&](RelationState& state) {
    if (has_freed_all) {
      state.reclaim_held_since = 0;
    } else if (state.reclaim_held_since == 0) {
      state.reclaim_held_since = GetCurrentTimestamp();
    }
  });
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
