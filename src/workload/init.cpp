// Connects src/workload to PostgreSQL's hooks. No function here holds an object with a destructor.

#include "workload/init.h"

#include <utility>

#include "pg/guard.h"
#include "pg/hooks.h"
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

emit_log_hook_type next_emit_log = nullptr;
bool transaction_calls_set_config = false;

template <typename Body>
[[gnu::hot]] void RunPhase(const void* statement, AfterPhase after, Body body) {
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

[[gnu::hot]] PlannedStmt* PlanInPhase(const pg::PlannerCall& call) {
  PlannedStmt* plan = nullptr;
  RunPhase(call.query, AfterPhase::kMayPause, [&] { plan = call.Run(); });
  return plan;
}

[[gnu::hot]] void StartInPhase(const pg::StartCall& call) {
  RunPhase(call.query->plannedstmt, AfterPhase::kMayPause, [&] { call.Run(); });
}

[[gnu::hot]] void RunInPhase(const pg::RunCall& call) {
  QueryDesc* query = call.query;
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
    call.Run();
    if (may_be_cursor && call.count != 0) SaveCursorUsage(query);
  });
}

[[gnu::hot]] void FinishInPhase(const pg::QueryCall& call) {
  if (!Writes(call.query)) return call.Run();
  RunPhase(call.query->plannedstmt, AfterPhase::kEnds, [&] { call.Run(); });
}

[[gnu::hot]] void ProcessUtilityInPhase(const pg::UtilityCall& call) {
  RunPhase(call.planned, AfterPhase::kEnds, [&] {
    pg::UtilityCall to_run = call;
    const Rules* rules = StatementRules();
    if (rules != nullptr && WorksWithoutPlan(call.statement())) {
      WaitForSlot(*rules);
      if (rules->needs_meter) to_run.planned = WithMeterableCopy(call.planned);
    }
    const bool discards_all = IsA(call.statement(), DiscardStmt) &&
                              castNode(DiscardStmt, call.statement())->target == DISCARD_ALL;
    to_run.Run();
    if (discards_all) ForgetSettingPoliciesMet();
  });
}

[[gnu::hot]] void OnObjectAccess(ObjectAccessType access, Oid, Oid object, int, void*) {
  // After a change of the definitions, the first hook that a statement reaches: see AnnounceChange.
  if (access == OAT_NAMESPACE_SEARCH) PrepareForStatement();
  if (access == OAT_FUNCTION_EXECUTE && object == F_SET_CONFIG) transaction_calls_set_config = true;
}

void OnEmitLog(ErrorData* error) {
  RelabelCancellationOutsidePhase(error);
  if (next_emit_log != nullptr) next_emit_log(error);
}

[[gnu::hot]] void OnTransactionEvent(XactEvent event) {
  if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT) transaction_calls_set_config = false;
  if (event == XACT_EVENT_ABORT) CleanUpAfterAbort();
}

void OnSubtransactionEvent(SubXactEvent event, SubTransactionId, SubTransactionId) {
  if (event == SUBXACT_EVENT_ABORT_SUB) CleanUpAfterAbort();
}

void OnColumnarBatch(uint64_t rows, uint64_t bytes) {
  const Rules* rules = StatementRules();
  if (rules == nullptr || !rules->needs_meter) return;
  statement_meter.Count(static_cast<int64_t>(rows), static_cast<int64_t>(bytes));
  // Fetches through an index are reported one by one.
  if (rows != 1 || statement_meter.Tick()) pg::Call([] { CheckStatement(); });
}

Size WorkloadBytes() { return ActivityMemorySize() + FireCountMemorySize() + QueueMemorySize(); }

void InitWorkloadMemory(LWLockPadded* locks) {
  InitActivityMemory();
  InitFireCountMemory(&locks[0].lock);
  InitQueueMemory(&locks[1].lock);
}

void InstallHooks() {
  pg::AroundPlanner(pg::Phase::kPolicies, PlanInPhase);
  pg::AroundExecutorStart(pg::Phase::kPolicies, StartInPhase);
  pg::AroundExecutorRun(pg::Phase::kPolicies, RunInPhase);
  pg::AroundExecutorFinish(pg::Phase::kPolicies, FinishInPhase);
  pg::AroundUtility(pg::Phase::kPolicies, ProcessUtilityInPhase);
  pg::OnObjectAccess(pg::Phase::kPolicies, OnObjectAccess);
  pg::OnTransaction(pg::Phase::kPolicies, OnTransactionEvent);
  pg::OnSubtransaction(pg::Phase::kPolicies, OnSubtransactionEvent);
  pg::ReserveSharedMemory({kLockTranche, 2, WorkloadBytes, InitWorkloadMemory});
  next_emit_log = std::exchange(emit_log_hook, OnEmitLog);
  pg::scan_listener = OnColumnarBatch;
}

}  // namespace
}  // namespace columnar::workload

void columnar::InitWorkload() {
  workload::DefineWorkloadSettings();
  workload::ListenForDefinitionChanges();
  workload::InstallHooks();
}
