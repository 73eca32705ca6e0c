#pragma once

#include <functional>
#include <vector>

#include "worker/compaction_policy.h"
#include "worker/maintained_table.h"
#include "worker/relation_state.h"

namespace columnar {

// A worker's look at one table, and the tasks that follow from it. Each step is a transaction of
// its own that never waits for a lock on the table.
class TableVisit {
 public:
  // Inspects the table. Nothing is due if that fails.
  explicit TableVisit(Oid table);

  // Retention, group commit and reclaiming, as far as they are due.
  void RunQuickTasks();
  bool HasLongTaskDue() const { return IsDue(Task::kIndex) || IsDue(Task::kMerge); }
  // One merge, or the missing parts of inverted indexes.
  void RunLongTask();

  TimestampTz NextDue() const;

 private:
  bool Inspect();
  void Assess(Relation table);
  void RunRetention();
  bool IsDue(Task task) const;
  bool WithTableIfFree(Task task, LOCKMODE mode, const std::function<bool(Relation)>& body) const;
  void NoteObstacle(Task task, const std::string& reason) const;
  bool Perform(Task task, const std::function<void(const MaintainedTable&)>& job);
  // After a job that may have left work behind, as old snapshots and row locks can make it do.
  void BackOff(Task task) const;
  // After a job that has replaced or dropped rows.
  void ExpectGarbage();

  Oid table_;
  // From when each task is needed, pauses aside.
  ByTask<TimestampTz> needed_from_;
  TableSummary summary_;
  std::vector<PlannedMerge> merges_;
};

}  // namespace columnar
