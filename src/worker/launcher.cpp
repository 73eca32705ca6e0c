#include "worker/launcher.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "pg/memory.h"
#include "worker/relation_state.h"
#include "worker/worker_slots.h"
#include "worker/written_databases.h"
#include "worker/yielding.h"

namespace columnar {
namespace {

// How often running workers are watched. One that blocks a user twice in a row is canceled.
constexpr int64_t kWatchInterval = 50'000;
// Looking for work takes at most a twentieth of the time, within the pause below.
constexpr int kPausePerSurvey = 20;
// The longest pause of a database that is written, or whose worker is busy or has died.
constexpr int kMostNapsWhileActive = 10;
// A new database has the extension from the start only if it is a copy.
constexpr int kNapsBeforeFirstRound = 60;

BackgroundWorker DescribeProcess(const char* name, const char* function) {
  BackgroundWorker process{};
  strlcpy(process.bgw_name, name, sizeof(process.bgw_name));
  strlcpy(process.bgw_type, name, sizeof(process.bgw_type));
  strlcpy(process.bgw_library_name, "columnar", sizeof(process.bgw_library_name));
  strlcpy(process.bgw_function_name, function, sizeof(process.bgw_function_name));
  process.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION;
  process.bgw_start_time = BgWorkerStart_RecoveryFinished;
  process.bgw_restart_time = BGW_NEVER_RESTART;
  return process;
}

// Templates are left as they were made.
std::set<Oid> ListServedDatabases() {
  std::set<Oid> databases;
  const pg::ContextScope scope(CurrentMemoryContext);
  pg::Call([&] {
    StartTransactionCommand();
    Relation catalog = table_open(DatabaseRelationId, AccessShareLock);
    TableScanDesc scan = table_beginscan_catalog(catalog, 0, nullptr);
    while (HeapTuple tuple = heap_getnext(scan, ForwardScanDirection)) {
      auto* row = reinterpret_cast<Form_pg_database>(GETSTRUCT(tuple));
      if (row->datallowconn && !row->datistemplate && !database_is_invalid_form(row)) {
        databases.insert(row->oid);
      }
    }
    table_endscan(scan);
    table_close(catalog, AccessShareLock);
    CommitTransactionCommand();
  });
  return databases;
}

class Launcher {
 public:
  void Run() {
    while (!ShutdownRequestPending) {
      CollectWorkers();
      if (compactor_enabled && GetCurrentTimestamp() >= listed_at_ + Naps(1)) ListDatabases();
      if (compactor_enabled) StartDueWorkers();
      WatchWorkers();
      Sleep();
    }
    for (BackgroundWorkerHandle* handle : handles_) {
      if (handle != nullptr) TerminateBackgroundWorker(handle);
    }
  }

 private:
  struct Schedule {
    TimestampTz due = DT_NOEND;
    // Since when it has changes that no round has seen.
    TimestampTz written_since = DT_NOEND;
    TimestampTz last_start = 0;
    int64_t survey_time = 0;

    TimestampTz NextStart() const {
      const int64_t pause =
          std::clamp(kPausePerSurvey * survey_time, Naps(1), Naps(kMostNapsWhileActive));
      return std::max(std::min(due, written_since), last_start + pause);
    }
  };

  int RunningWorkers() const {
    return kMostWorkers - static_cast<int>(std::ranges::count(handles_, nullptr));
  }

  void ListDatabases() {
    const bool is_first = listed_at_ == 0;
    listed_at_ = GetCurrentTimestamp();
    // The flags come first, so that every database that has set one is in the list.
    const WrittenDatabases written;
    const std::set<Oid> served = ListServedDatabases();
    if (std::erase_if(schedules_, [&](auto& entry) { return !served.contains(entry.first); }) > 0) {
      ForgetStatesWhere([&](Oid database, Oid) { return !served.contains(database); });
    }
    for (Oid database : served) {
      const TimestampTz first_round = listed_at_ + (is_first ? 0 : Naps(kNapsBeforeFirstRound));
      Schedule& schedule = schedules_.try_emplace(database, Schedule{first_round}).first->second;
      if (written.Contains(database)) {
        schedule.written_since = std::min(schedule.written_since, listed_at_);
      }
    }
  }

  void StartDueWorkers() {
    const TimestampTz now = GetCurrentTimestamp();
    std::vector<std::pair<TimestampTz, Oid>> waiting;
    for (const auto& [database, schedule] : schedules_) {
      if (schedule.NextStart() <= now) waiting.emplace_back(schedule.last_start, database);
    }
    std::ranges::sort(waiting);
    for (const auto& [last_start, database] : waiting) {
      if (RunningWorkers() >= compactor_max_workers) return;
      if (!IsDatabaseClaimed(database) && !StartWorker(database)) return;
    }
  }

  bool StartWorker(Oid database) {
    // A slot may still be in use by a worker of the launcher before this one.
    int number = 0;
    while (handles_[number] != nullptr || (*worker_slots)[number].pid != 0) {
      if (++number == kMostWorkers) return false;
    }
    Schedule& schedule = schedules_.at(database);
    const TimestampTz retry = GetCurrentTimestamp() + Naps(kMostNapsWhileActive);
    WorkerSlot& slot = (*worker_slots)[number];
    slot.database = database;
    slot.next_due = retry;
    slot.survey_time = 0;

    BackgroundWorker worker = DescribeProcess("columnar worker", "columnar_worker_main");
    worker.bgw_main_arg = Int32GetDatum(number);
    worker.bgw_notify_pid = MyProcPid;
    if (!pg::Call([&] { return RegisterDynamicBackgroundWorker(&worker, &handles_[number]); })) {
      ReportShortage();
      return false;
    }
    schedule = {retry, DT_NOEND, listed_at_, schedule.survey_time};
    return true;
  }

  void ReportShortage() {
    if (GetCurrentTimestamp() < shortage_reported_at_ + USECS_PER_HOUR) return;
    shortage_reported_at_ = GetCurrentTimestamp();
    pg::Report(WARNING, "columnar upkeep is waiting for a background worker slot", "",
               "You might need to increase max_worker_processes.");
  }

  void CollectWorkers() {
    for (int number = 0; number < kMostWorkers; ++number) {
      BackgroundWorkerHandle*& handle = handles_[number];
      pid_t pid = 0;
      if (handle == nullptr || GetBackgroundWorkerPid(handle, &pid) != BGWH_STOPPED) continue;
      pfree(std::exchange(handle, nullptr));
      const WorkerSlot& slot = (*worker_slots)[number];
      if (const auto entry = schedules_.find(slot.database); entry != schedules_.end()) {
        // A round that was cut short by the switch does not know what it left undone.
        entry->second.due = compactor_enabled ? slot.next_due.load() : 0;
        entry->second.survey_time = slot.survey_time;
      }
    }
  }

  void WatchWorkers() {
    if (RunningWorkers() == 0 || GetCurrentTimestamp() < watched_at_ + kWatchInterval) return;
    watched_at_ = GetCurrentTimestamp();
    const std::set<int> blocked_before = std::exchange(blocking_, WorkersBlockingUsers());
    for (int number = 0; number < kMostWorkers; ++number) {
      if (handles_[number] == nullptr) continue;
      const WorkerSlot& slot = (*worker_slots)[number];
      const int pid = slot.pid;
      if (IsDatabaseClaimed(slot.database)) {
        TerminateBackgroundWorker(handles_[number]);
      } else if (pid != 0 && (!compactor_enabled ||
                              (blocking_.contains(pid) && blocked_before.contains(pid)))) {
        kill(pid, SIGINT);
      }
    }
  }

  void Sleep() const {
    const TimestampTz now = GetCurrentTimestamp();
    TimestampTz wake = compactor_enabled ? listed_at_ + Naps(1) : now + USECS_PER_MINUTE;
    if (RunningWorkers() > 0) wake = std::min(wake, watched_at_ + kWatchInterval);
    pg::Call([&] {
      WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
                TimestampDifferenceMilliseconds(now, wake), PG_WAIT_EXTENSION);
      ResetLatch(MyLatch);
      CHECK_FOR_INTERRUPTS();
      if (ConfigReloadPending) {
        ConfigReloadPending = false;
        ProcessConfigFile(PGC_SIGHUP);
      }
    });
  }

  std::map<Oid, Schedule> schedules_;
  std::array<BackgroundWorkerHandle*, kMostWorkers> handles_{};  // by slot
  std::set<int> blocking_;
  TimestampTz listed_at_ = 0;
  TimestampTz watched_at_ = 0;
  TimestampTz shortage_reported_at_ = 0;
};

}  // namespace

void RegisterLauncher() {
  if (IsBinaryUpgrade) return;
  BackgroundWorker launcher = DescribeProcess("columnar launcher", "columnar_launcher_main");
  launcher.bgw_restart_time = 5;
  RegisterBackgroundWorker(&launcher);
}

COLUMNAR_EXPORT void columnar_launcher_main(Datum /*argument*/) {
  pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
  pqsignal(SIGHUP, SignalHandlerForConfigReload);
  BackgroundWorkerUnblockSignals();
  BackgroundWorkerInitializeConnection(nullptr, nullptr, 0);
  SetConfigOption("default_transaction_isolation", "read committed", PGC_SUSET, PGC_S_OVERRIDE);
  MemoryContextSwitchTo(TopMemoryContext);
  pg::Entry([] { Launcher().Run(); });
  // Any other status would tell the postmaster never to start it again.
  proc_exit(1);
}

}  // namespace columnar
