#include "worker/job_history.h"

#include <algorithm>
#include <array>

#include "pg/guard.h"
#include "pg/hooks.h"
#include "worker/worker_slots.h"

namespace columnar {
namespace {

struct JobHistory {
  uint64_t last_serial = 0;
  std::array<JobRecord, 1024> records;
};

struct OwnJob {
  JobRecord* record;
  uint64_t serial;
  SubTransactionId subtransaction;
};

JobHistory* job_history = nullptr;
std::vector<OwnJob> uncommitted_jobs;

OwnJob StartJob(Oid relation, Task task) {
  const UpkeepLock lock(LW_EXCLUSIVE);
  // An unused record, or else the oldest that has ended.
  JobRecord& record = *std::ranges::min_element(job_history->records, {}, [](const JobRecord& old) {
    return old.serial != 0 && old.state == JobRecord::State::kRunning ? UINT64_MAX : old.serial;
  });
  record = {};
  record.serial = ++job_history->last_serial;
  record.database = MyDatabaseId;
  record.relation = relation;
  record.pid = MyProcPid;
  record.task = task;
  record.is_background = my_worker_slot != nullptr;
  record.started_at = GetCurrentTimestamp();
  return {&record, record.serial, GetCurrentSubTransactionId()};
}

template <typename Change>
void ChangeJob(const OwnJob& job, Change&& change) {
  const UpkeepLock lock(LW_EXCLUSIVE);
  if (job.record->serial == job.serial) change(*job.record);
}

void EndJob(JobRecord& record, JobRecord::State state) {
  record.state = state;
  record.finished_at = GetCurrentTimestamp();
}

// This also ends the records of a process that is being terminated.
void RollBackJobsFrom(SubTransactionId first) {
  while (!uncommitted_jobs.empty() && uncommitted_jobs.back().subtransaction >= first) {
    ChangeJob(uncommitted_jobs.back(), [](JobRecord& record) {
      if (record.state == JobRecord::State::kRunning) EndJob(record, JobRecord::State::kCanceled);
      if (record.state == JobRecord::State::kDone) record.state = JobRecord::State::kRolledBack;
    });
    uncommitted_jobs.pop_back();
  }
}

[[gnu::hot]] void SettleJobs(XactEvent event) {
  if (event == XACT_EVENT_ABORT) RollBackJobsFrom(TopSubTransactionId);
  if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_PREPARE) uncommitted_jobs.clear();
}

}  // namespace

Size JobHistoryBytes() { return sizeof(JobHistory); }

void AttachJobHistory() { job_history = AttachShared<JobHistory>("columnar job history"); }

void WatchJobRollbacks() {
  pg::OnTransaction(pg::Phase::kUpkeep, SettleJobs);
  pg::OnSubtransaction(pg::Phase::kUpkeep,
                       [](SubXactEvent event, SubTransactionId id, SubTransactionId) {
                         if (event == SUBXACT_EVENT_ABORT_SUB) RollBackJobsFrom(id);
                       });
}

void RecordJob(Oid relation, Task task, const std::function<void(const ProgressReporter&)>& body) {
  uncommitted_jobs.push_back({});
  const OwnJob job = uncommitted_jobs.back() = StartJob(relation, task);
  try {
    // The round trip makes a PostgreSQL error of any exception.
    pg::Call([&] {
      pg::Entry([&] {
        body([&](const JobFigures& figures) {
          ChangeJob(job, [&](JobRecord& record) { record.figures = figures; });
        });
      });
    });
  } catch (const pg::PostgresError& error) {
    if (IsInterruption(error.data()->sqlerrcode)) throw;
    ChangeJob(job, [&](JobRecord& record) {
      EndJob(record, JobRecord::State::kFailed);
      record.error = SharedMessage::Of(error.what());
    });
    throw;
  }
  ChangeJob(job, [](JobRecord& record) {
    EndJob(record, JobRecord::State::kDone);
    if (record.figures == JobFigures{}) record.serial = 0;
  });
}

std::vector<JobRecord> RecentJobs() {
  std::vector<JobRecord> jobs;
  {
    const UpkeepLock lock(LW_SHARED);
    for (const JobRecord& record : job_history->records) {
      if (record.serial != 0 && record.database == MyDatabaseId) jobs.push_back(record);
    }
  }
  std::ranges::sort(jobs, {}, &JobRecord::serial);
  return jobs;
}

bool IsInterruption(int errcode) {
  return errcode == ERRCODE_QUERY_CANCELED || errcode == ERRCODE_LOCK_NOT_AVAILABLE ||
         errcode == ERRCODE_T_R_DEADLOCK_DETECTED;
}

}  // namespace columnar
