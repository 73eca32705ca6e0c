// Connects src/workload to PostgreSQL's hooks. No function here holds an object with a destructor.

#include "workload/init.h"

#include <type_traits>
#include <utility>

#include "pg/guard.h"
#include "pg/scan_meter.h"
#include "workload/activity.h"
#include "workload/coverage.h"
#include "workload/cursor_usage.h"
#include "workload/fire_counts.h"
#include "workload/group_queue.h"
#include "workload/imposed_settings.h"
#include "workload/meter.h"
#include "workload/plan_meter.h"
#include "workload/statement.h"

namespace columnar::workload {
namespace {

constexpr char kLockTranche[] = "columnar workload";

planner_hook_type next_planner = nullptr;
ExecutorStart_hook_type next_executor_start = nullptr;
ExecutorRun_hook_type next_executor_run = nullptr;
ExecutorFinish_hook_type next_executor_finish = nullptr;
ProcessUtility_hook_type next_process_utility = nullptr;
object_access_hook_type next_object_access = nullptr;
emit_log_hook_type next_emit_log = nullptr;
shmem_request_hook_type next_shmem_request = nullptr;
shmem_startup_hook_type next_shmem_startup = nullptr;

bool transaction_calls_set_config = false;

template <typename Body>
void RunPhase(const void* statement, AfterPhase after, Body body) {
  PG_TRY();
  {
    ErrorContextCallback relabel = {error_context_stack, RelabelCancellation, nullptr};
    error_context_stack = &relabel;  // PG_END_TRY takes it off again.
    EnterPhase(static_cast<const Node*>(statement));
    body();
    LeavePhase(after);
  }
  PG_CATCH();
  {
    AbandonPhase();
    PG_RE_THROW();
  }
  PG_END_TRY();
}

// Such a plan has work left for ExecutorFinish, which follows its run at once.
bool Writes(const QueryDesc* query) {
  return query->operation != CMD_SELECT || query->plannedstmt->hasModifyingCTE;
}

void WaitForSlot(const Rules& rules) {
  if (rules.limited_group != nullptr && !IsParallelWorker()) TakeSlot(*rules.limited_group);
}

PlannedStmt* PlanInPhase(Query* query, const char* text, int options, ParamListInfo parameters) {
  PlannedStmt* plan = nullptr;
  RunPhase(query, AfterPhase::kMayPause,
           [&] { plan = next_planner(query, text, options, parameters); });
  return plan;
}

void StartInPhase(QueryDesc* query, int flags) {
  RunPhase(query->plannedstmt, AfterPhase::kMayPause, [&] { next_executor_start(query, flags); });
}

// The last argument is gone in PostgreSQL 18.
template <typename... ExecuteOnce>
void RunInPhase(QueryDesc* query, ScanDirection direction, uint64 count, ExecuteOnce... once) {
  RunPhase(query->plannedstmt, Writes(query) ? AfterPhase::kGoesOn : AfterPhase::kEnds, [&] {
    const Rules* rules = StatementRules();
    const bool may_be_cursor = rules != nullptr && InOutermostPlan() && !IsParallelWorker();
    if (may_be_cursor) ResumeCursorUsage(query);
    if (rules != nullptr) {
      WaitForSlot(*rules);
      const bool guards_settings = transaction_calls_set_config && HasImposedSettings();
      if (rules->needs_meter || guards_settings) {
        MeterPlan(query->planstate, rules->needs_memory || guards_settings);
      }
    }
    next_executor_run(query, direction, count, once...);
    if (may_be_cursor && count != 0) SaveCursorUsage(query);
  });
}

void FinishInPhase(QueryDesc* query) {
  if (!Writes(query)) return next_executor_finish(query);
  RunPhase(query->plannedstmt, AfterPhase::kEnds, [&] { next_executor_finish(query); });
}

void ProcessUtilityInPhase(PlannedStmt* statement, const char* text, bool read_only_tree,
                           ProcessUtilityContext context, ParamListInfo parameters,
                           QueryEnvironment* environment, DestReceiver* destination,
                           QueryCompletion* completion) {
  RunPhase(statement, AfterPhase::kEnds, [&] {
    PlannedStmt* to_run = statement;
    const Rules* rules = StatementRules();
    if (rules != nullptr && WorksWithoutPlan(statement->utilityStmt)) {
      WaitForSlot(*rules);
      if (rules->needs_meter) to_run = WithMeterableCopy(statement);
    }
    next_process_utility(to_run, text, read_only_tree, context, parameters, environment,
                         destination, completion);
  });
}

void OnObjectAccess(ObjectAccessType access, Oid catalog, Oid object, int part, void* argument) {
  if (next_object_access != nullptr) next_object_access(access, catalog, object, part, argument);
  // After a change of the definitions, the first hook that a statement reaches: see AnnounceChange.
  if (access == OAT_NAMESPACE_SEARCH) PrepareForStatement();
  if (access == OAT_FUNCTION_EXECUTE && object == F_SET_CONFIG) transaction_calls_set_config = true;
}

void OnEmitLog(ErrorData* error) {
  RelabelCancellationOutsidePhase(error);
  if (next_emit_log != nullptr) next_emit_log(error);
}

void OnTransactionEvent(XactEvent event, void*) {
  if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT) transaction_calls_set_config = false;
  if (event == XACT_EVENT_ABORT) CleanUpAfterAbort();
}

void OnSubtransactionEvent(SubXactEvent event, SubTransactionId, SubTransactionId, void*) {
  if (event == SUBXACT_EVENT_ABORT_SUB) CleanUpAfterAbort();
}

void OnColumnarBatch(uint64_t rows, uint64_t bytes) {
  const Rules* rules = StatementRules();
  if (rules == nullptr || !rules->needs_meter) return;
  statement_meter.Count(static_cast<int64_t>(rows), static_cast<int64_t>(bytes));
  // Fetches through an index are reported one by one.
  if (rows != 1 || statement_meter.Tick()) pg::Call([] { CheckStatement(); });
}

void RequestWorkloadMemory() {
  if (next_shmem_request != nullptr) next_shmem_request();
  RequestAddinShmemSpace(ActivityMemorySize() + FireCountMemorySize() + QueueMemorySize());
  RequestNamedLWLockTranche(kLockTranche, 2);
}

void InitWorkloadMemory() {
  if (next_shmem_startup != nullptr) next_shmem_startup();
  LWLockPadded* locks = GetNamedLWLockTranche(kLockTranche);
  LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
  InitActivityMemory();
  InitFireCountMemory(&locks[0].lock);
  InitQueueMemory(&locks[1].lock);
  LWLockRelease(AddinShmemInitLock);
}

// Returns what the new hook is to call in turn.
template <typename Hook>
Hook Chain(Hook& hook, std::type_identity_t<Hook> ours,
           std::type_identity_t<Hook> standard = nullptr) {
  const Hook earlier = std::exchange(hook, ours);
  return earlier != nullptr ? earlier : standard;
}

void InstallHooks() {
  next_planner = Chain(planner_hook, PlanInPhase, standard_planner);
  next_executor_start = Chain(ExecutorStart_hook, StartInPhase, standard_ExecutorStart);
  next_executor_run = Chain(ExecutorRun_hook, RunInPhase, standard_ExecutorRun);
  next_executor_finish = Chain(ExecutorFinish_hook, FinishInPhase, standard_ExecutorFinish);
  next_process_utility = Chain(ProcessUtility_hook, ProcessUtilityInPhase, standard_ProcessUtility);
  next_object_access = Chain(object_access_hook, OnObjectAccess);
  next_emit_log = Chain(emit_log_hook, OnEmitLog);
  next_shmem_request = Chain(shmem_request_hook, RequestWorkloadMemory);
  next_shmem_startup = Chain(shmem_startup_hook, InitWorkloadMemory);
  RegisterXactCallback(OnTransactionEvent, nullptr);
  RegisterSubXactCallback(OnSubtransactionEvent, nullptr);
  pg::scan_listener = OnColumnarBatch;
}

}  // namespace
}  // namespace columnar::workload

void columnar::InitWorkload() {
  workload::DefineWorkloadSettings();
  workload::ListenForDefinitionChanges();
  workload::InstallHooks();
}
