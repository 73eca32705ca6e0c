#pragma once

// The running and the most recent jobs of the whole server, for columnar.compactions.

#include <functional>
#include <vector>

#include "worker/shared_memory.h"
#include "worker/task.h"

namespace columnar {

struct JobFigures {
  uint64_t input_segments = 0;
  uint64_t output_segments = 0;
  uint64_t rows_total = 0;
  uint64_t rows_done = 0;
  uint64_t bytes_written = 0;

  bool operator==(const JobFigures&) const = default;
};

struct JobRecord {
  enum class State : uint8_t { kRunning, kDone, kCanceled, kFailed, kRolledBack };

  uint64_t serial = 0;  // 0 in an unused record
  Oid database = InvalidOid;
  Oid relation = InvalidOid;
  int pid = 0;
  Task task = Task::kMerge;
  State state = State::kRunning;
  bool is_background = false;
  TimestampTz started_at = 0;
  TimestampTz finished_at = 0;
  JobFigures figures;
  SharedMessage error;
};

Size JobHistoryBytes();
void AttachJobHistory();
void WatchJobRollbacks();

using ProgressReporter = std::function<void(const JobFigures&)>;

// Runs `body` under a record of its own. A job that succeeds without reporting any figure had
// nothing to do, and leaves no record.
void RecordJob(Oid relation, Task task, const std::function<void(const ProgressReporter&)>& body);

// Those of this database, oldest first.
std::vector<JobRecord> RecentJobs();

// Whether an error only means that the job made way for somebody.
bool IsInterruption(int errcode);

}  // namespace columnar
