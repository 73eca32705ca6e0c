// A worker makes one round of one database, and exits. So it keeps neither memory nor a connection
// while there is nothing to do.

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "options/columnar_relations.h"
#include "pg/compat_upkeep.h"
#include "pg/guard.h"
#include "worker/attempt.h"
#include "worker/relation_state.h"
#include "worker/table_visit.h"
#include "worker/view_visit.h"
#include "worker/worker_slots.h"

namespace columnar {
namespace {

// Some work becomes due without a commit here: a snapshot ends, a prepared transaction commits.
constexpr int kMostNapsBetweenRounds = 60;

bool MayGoOn() {
  if (ConfigReloadPending) {
    ConfigReloadPending = false;
    pg::Call([] { ProcessConfigFile(PGC_SIGHUP); });
  }
  return compactor_enabled;
}

// Merges, index parts and refreshes leave one worker free for the rest, unless there is only one.
bool ClaimLongJobs() {
  if (my_worker_slot->has_long_job) return true;
  const UpkeepLock lock(LW_EXCLUSIVE);
  const auto busy = std::ranges::count_if(
      *worker_slots, [](const WorkerSlot& slot) { return slot.has_long_job.load(); });
  my_worker_slot->has_long_job = busy < std::max(1, compactor_max_workers - 1);
  return my_worker_slot->has_long_job;
}

class Round {
 public:
  // Returns when the database next needs one.
  TimestampTz Run() {
    if (!AttemptTransaction([&] { return ListTables(); }).is_done()) {
      return GetCurrentTimestamp() + Naps(10);
    }
    if (has_extension_) ListViews();
    ForgetDroppedRelations();
    my_worker_slot->survey_time = GetCurrentTimestamp() - MyStartTimestamp;
    if (!has_extension_) return DT_NOEND;

    std::vector<Oid> backlog;
    for (Oid table : tables_) {
      if (MayGoOn() && VisitBriefly(table)) backlog.push_back(table);
    }
    VisitViews(ViewJob::Kind::kMaintain);
    VisitViews(ViewJob::Kind::kRefresh);
    for (Oid table : backlog) {
      if (ClaimLongJobs()) WorkOffBacklog(table);
    }
    return std::min(next_due_, GetCurrentTimestamp() + Naps(kMostNapsBetweenRounds));
  }

 private:
  bool ListTables() {
    const FreshSnapshot snapshot;
    has_extension_ = OidIsValid(ColumnarAccessMethod());
    if (!has_extension_) return true;
    tables_ = ListColumnarTables();
    present_.insert(tables_.begin(), tables_.end());
    std::erase_if(tables_, [](Oid table) {
      return LookUpRelation(table).persistence == RELPERSISTENCE_TEMP;
    });
    return true;
  }

  // In a transaction of its own, so that a broken view does not stop the tables.
  void ListViews() {
    const auto list = [&] {
      const FreshSnapshot snapshot;
      view_jobs_ = ListViewJobs();
      return true;
    };
    if (!AttemptTransaction(list).is_done()) DueAgainAt(GetCurrentTimestamp() + Naps(10));
  }

  void ForgetDroppedRelations() {
    for (const ViewJob& job : view_jobs_) present_.insert(job.view);
    ForgetStatesWhere([&](Oid database, Oid relation) {
      return database == MyDatabaseId && !present_.contains(relation);
    });
  }

  // Returns whether the table has a long task due.
  bool VisitBriefly(Oid table) {
    const TimestampTz start = GetCurrentTimestamp();
    TableVisit visit(table);
    my_worker_slot->survey_time += GetCurrentTimestamp() - start;
    visit.RunQuickTasks();
    DueAgainAt(visit.NextDue());
    return visit.HasLongTaskDue();
  }

  void VisitViews(ViewJob::Kind kind) {
    for (const ViewJob& job : view_jobs_) {
      if (job.kind != kind) continue;
      if (NextRunOf(job) <= GetCurrentTimestamp() && MayGoOn() &&
          (kind != ViewJob::Kind::kRefresh || ClaimLongJobs())) {
        AttemptViewJob(job);
      }
      DueAgainAt(NextRunOf(job));
    }
  }

  // At least one task, and more for up to a nap. Then the next table has its turn.
  void WorkOffBacklog(Oid table) {
    const TimestampTz deadline = GetCurrentTimestamp() + Naps(1);
    bool is_first = true;
    while (MayGoOn()) {
      TableVisit visit(table);
      visit.RunQuickTasks();
      if (!visit.HasLongTaskDue() || (!is_first && GetCurrentTimestamp() > deadline)) return;
      visit.RunLongTask();
      is_first = false;
    }
  }

  void DueAgainAt(TimestampTz time) { next_due_ = std::min(next_due_, time); }

  bool has_extension_ = false;
  std::vector<Oid> tables_;
  std::set<Oid> present_;  // temporary tables and views too
  std::vector<ViewJob> view_jobs_;
  TimestampTz next_due_ = DT_NOEND;
};

// A database's owner chooses its settings, for clients. They must not steer this process.
void OverrideSettings() {
  constexpr std::pair<const char*, const char*> kOverrides[] = {
      {"role", "none"},
      {"search_path", ""},
      {"zero_damaged_pages", "off"},
      {"default_transaction_isolation", "read committed"},
      {"default_transaction_read_only", "off"},
      {"statement_timeout", "0"},
      {"synchronous_commit", "local"},
  };
  for (const auto& [name, value] : kOverrides) {
    SetConfigOption(name, value, PGC_SUSET, PGC_S_OVERRIDE);
  }
  pg::DisableTransactionTimeout();
  // Workers are few, so none may wait for a lock without end.
  if (LockTimeout == 0) SetConfigOption("lock_timeout", "1s", PGC_SUSET, PGC_S_OVERRIDE);
}

void LeaveSlot(int /*code*/, Datum /*argument*/) {
  my_worker_slot->has_long_job = false;
  my_worker_slot->may_block_readers = false;
  my_worker_slot->pid = 0;
}

}  // namespace

COLUMNAR_EXPORT void columnar_worker_main(Datum slot_number) {
  pqsignal(SIGTERM, die);
  pqsignal(SIGHUP, SignalHandlerForConfigReload);
  my_worker_slot = &(*worker_slots)[DatumGetInt32(slot_number)];
  before_shmem_exit(LeaveSlot, 0);
  my_worker_slot->pid = MyProcPid;
  BackgroundWorkerUnblockSignals();

  BackgroundWorkerInitializeConnectionByOid(my_worker_slot->database, InvalidOid, 0);
  OverrideSettings();
  my_worker_slot->next_due = pg::Entry([] { return Round().Run(); });
}

}  // namespace columnar
