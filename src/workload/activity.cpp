#include "workload/activity.h"

#include <new>

#include "pg/guard.h"
#include "workload/group_queue.h"

namespace columnar::workload {
namespace {

Activity* all_activities = nullptr;  // In the order of the PGPROCs.
Activity* session_activity = nullptr;

void LeaveAtExit(int, Datum) {
  GiveBackSlot();
  session_activity->cancelled_by = 0;
  session_activity->pid = 0;
  session_activity->metered = false;
  session_activity->sent_by_policy = false;
}

}  // namespace

NameData Activity::Group() {
  SpinLockAcquire(&group_lock);
  const NameData name = group;
  SpinLockRelease(&group_lock);
  return name;
}

void Activity::SetGroup(const char* name) {
  NameData padded;
  namestrcpy(&padded, name);
  SpinLockAcquire(&group_lock);
  group = padded;
  SpinLockRelease(&group_lock);
}

Size ActivityMemorySize() { return mul_size(MaxBackends, sizeof(Activity)); }

void InitActivityMemory() {
  bool found = false;
  all_activities = static_cast<Activity*>(
      ShmemInitStruct("columnar workload activity", ActivityMemorySize(), &found));
  for (int i = 0; !found && i < MaxBackends; ++i) {
    new (&all_activities[i]) Activity();
    SpinLockInit(&all_activities[i].group_lock);
  }
}

Activity& SessionActivity() {
  if (session_activity != nullptr) return *session_activity;
  if (IsParallelWorker()) {
    session_activity = &all_activities[MyProc->lockGroupLeader - ProcGlobal->allProcs];
  } else {
    on_shmem_exit(LeaveAtExit, 0);
    session_activity = &all_activities[MyProc - ProcGlobal->allProcs];
    session_activity->SetGroup("");
    session_activity->pid = MyProcPid;
  }
  return *session_activity;
}

// One row for each session that the caller could see in pg_stat_activity.
COLUMNAR_SQL_FUNCTION(columnar_workload_activity) {
  InitMaterializedSRF(fcinfo, 0);
  const auto* result = reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo);
  const bool sees_all = has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
  for (int i = 0; i < MaxBackends; ++i) {
    Activity& activity = all_activities[i];
    const PGPROC& process = ProcGlobal->allProcs[i];
    const int pid = activity.pid;
    if (pid == 0 || process.databaseId != MyDatabaseId) continue;
    if (!sees_all && !has_privs_of_role(GetUserId(), process.roleId)) continue;
    const NameData group = activity.Group();
    const bool unknown = !activity.metered;
    Datum values[] = {Int32GetDatum(pid),
                      CStringGetTextDatum(NameStr(group)),
                      BoolGetDatum(activity.queued),
                      Int64GetDatum(activity.rows),
                      Int64GetDatum(activity.bytes),
                      Int64GetDatum(activity.peak_memory)};
    bool nulls[] = {false, NameStr(group)[0] == '\0', false, unknown, unknown, unknown};
    tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
  }
  PG_RETURN_VOID();
}

}  // namespace columnar::workload
