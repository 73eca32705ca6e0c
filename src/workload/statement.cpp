#include "workload/statement.h"

#include <algorithm>
#include <atomic>

#include "base/assertion.h"
#include "pg/guard.h"
#include "pg/hooks.h"
#include "workload/activity.h"
#include "workload/coverage.h"
#include "workload/fire_counts.h"
#include "workload/group_queue.h"
#include "workload/imposed_settings.h"
#include "workload/meter.h"
#include "workload/watchdog.h"

#define CANCELLED_BY_POLICY "canceling statement due to workload policy \"%s\""
#define CONDITIONS_MET "The statement met the conditions: %s"

namespace columnar::workload {
namespace {

// In microseconds. An overdue statement may still lack another condition, or catch the error.
constexpr int64_t kOverdueTick = 10'000;
constexpr int64_t kShortestIdleTick = 25'000;
constexpr int64_t kLongestIdleTick = 3'600'000'000;
constexpr auto kRelaxed = std::memory_order_relaxed;

// The watchdog's signal handler reads the volatile ones, and sets `cancelled_by`.
struct StatementState {
  volatile int depth = 0;  // Of phases.
  bool open = false;
  bool is_fetch = false;
  bool logged = false;
  bool settings_changed = false;
  const Rules* volatile rules = nullptr;  // Null unless the statement is subject to them.
  const Policy* volatile cancelled_by = nullptr;
  TimestampTz message_start = 0;
  volatile TimestampTz start = 0;
  volatile TimestampTz previous_end = 0;
};

StatementState current;

// One message from the client may hold several statements.
TimestampTz ArrivalTime() {
  return std::max(GetCurrentStatementStartTimestamp(), TimestampTz{current.previous_end});
}

Usage UsageAt(TimestampTz now, const Rules& rules) {
  if (!rules.needs_meter) return {now - current.start};
  const Activity& activity = SessionActivity();
  return {now - current.start, activity.rows, activity.bytes, activity.peak_memory};
}

bool WaitsForLock() { return MyProc->waitLock != nullptr; }

TimestampTz WatchStatement(TimestampTz now) {
  const Rules& rules = *SessionRules();
  const int64_t limit = rules.earliest_cancel;
  const bool in_phase = current.depth > 0;
  if (in_phase ? current.rules == nullptr : debug_query_string == nullptr) {
    // A phase that has only just been entered is not known to be covered yet.
    if (in_phase && !current.open) return now + kOverdueTick;
    return now + std::clamp(limit, kShortestIdleTick, kLongestIdleTick);
  }
  const Usage usage = in_phase ? UsageAt(now, rules) : Usage{now - ArrivalTime()};
  if (usage.microseconds < limit)
    return now + std::min(limit - usage.microseconds, kLongestIdleTick);
  // Outside a phase, only a wait for a lock tells a query from a COMMIT that must not be disturbed.
  if (in_phase || WaitsForLock()) {
    if (current.cancelled_by == nullptr) current.cancelled_by = FirstMatch(rules.cancelling, usage);
    if (current.cancelled_by != nullptr) {
      QueryCancelPending = true;
      InterruptPending = true;
    }
  }
  return now + kOverdueTick;
}

void ResetWatchdog() {
  const Rules* rules = SessionRules();
  if (rules != nullptr && rules->earliest_cancel >= 0 && !IsParallelWorker()) {
    SetWatchdog(WatchStatement, GetCurrentTimestamp() + kOverdueTick);
  }
}

[[gnu::hot]] void RefreshRulesIfStale() {
  if (!RulesAreStale() || !IsTransactionState()) return;
  StopWatchdog();
  current.cancelled_by = nullptr;
  current.settings_changed = true;
  pg::Entry(RefreshRules);
  ResetWatchdog();
}

void CountFiringOf(const Rules& rules, int64_t policy_id) {
  CountFiring(rules.definitions->catalog.policy_table, policy_id);
}

void ApplySettings(const Rules& rules, Reimpose which) {
  if (current.settings_changed && IsTransactionState()) {
    if (pg::Entry([&] { return ImposeSettings(rules.setting); }) && rules.setting != nullptr) {
      CountFiringOf(rules, rules.setting->id);
    }
    current.settings_changed = false;
    which = Reimpose::kAll;
  }
  if (IsTransactionState()) ReimposeSettings(which);
}

// PostgreSQL armed statement_timeout when the statement arrived, from the value that it had then.
void RearmStatementTimeout() {
  if (StatementTimeout > 0) {
    enable_timeout_at(STATEMENT_TIMEOUT,
                      TimestampTzPlusMilliseconds(ArrivalTime(), StatementTimeout));
  } else {
    disable_timeout(STATEMENT_TIMEOUT, false);
  }
}

void CancelIfMet(const Rules& rules, const Usage& usage) {
  const Policy* policy = current.cancelled_by;
  if (policy == nullptr) policy = FirstMatch(rules.cancelling, usage);
  if (policy == nullptr) return;
  current.cancelled_by = policy;
  SessionActivity().cancelled_by = policy->id;
  ereport(ERROR, errcode(ERRCODE_QUERY_CANCELED), errmsg(CANCELLED_BY_POLICY, policy->name.c_str()),
          errdetail(CONDITIONS_MET, policy->conditions_text.c_str()));
}

void LogStatement(const Rules& rules, const Policy& policy, const Usage& usage) {
  current.logged = true;
  CountFiringOf(rules, policy.id);
  const auto as_long = [](int64_t number) { return static_cast<long long>(number); };
  ereport(LOG_SERVER_ONLY,
          errmsg("workload policy \"%s\" matched after %.3f ms: %s", policy.name.c_str(),
                 static_cast<double>(usage.microseconds) / 1000,
                 debug_query_string != nullptr ? debug_query_string : ""),
          rules.needs_meter
              ? errdetail("scan_rows %lld, scan_bytes %lld, query_memory_bytes %lld",
                          as_long(usage.rows), as_long(usage.bytes), as_long(usage.peak_memory))
              : 0,
          errhidestmt(true), errhidecontext(true));
}

void BeginInWorker() {
  Activity& activity = SessionActivity();
  current.open = true;
  if (!activity.metered) return;
  RefreshRulesIfStale();
  if (!SessionRules()->needs_meter) return;
  current.start = activity.start;
  statement_meter.Start(activity);
  current.rules = SessionRules();
}

void StartMetering(const Rules& rules) {
  Activity& activity = SessionActivity();
  activity.meters_memory.store(rules.needs_memory, kRelaxed);
  activity.start.store(current.start, kRelaxed);
  for (auto* total : {&activity.rows, &activity.bytes, &activity.memory, &activity.peak_memory}) {
    total->store(0, kRelaxed);
  }
  activity.metered.store(true, std::memory_order_release);
  statement_meter.Start(activity);
}

void Begin(const Node* statement) {
  if (MyBackendType != B_BACKEND) {
    if (IsParallelWorker()) BeginInWorker();
    return;
  }
  // Inside a transaction block nothing else need have looked for news since the last statement.
  if (IsTransactionBlock() && IsTransactionState()) AcceptInvalidationMessages();
  RefreshRulesIfStale();
  const Rules* rules = SessionRules();
  if (rules == nullptr) return;
  const int timeout_at_arrival = StatementTimeout;
  if (current.settings_changed || rules->setting != nullptr) ApplySettings(*rules, Reimpose::kAll);
  current.message_start = GetCurrentStatementStartTimestamp();
  if (StatementTimeout != timeout_at_arrival) RearmStatementTimeout();
  if (!rules->watches_statements && rules->setting == nullptr) {
    current.open = true;
    return;
  }

  if (rules->earliest_cancel >= 0 && !WatchdogIsRunning()) ResetWatchdog();
  const Coverage coverage = CoverageOf(statement, *rules->definitions);
  if (coverage == Coverage::kManagement && HasImposedSettings()) {
    disable_timeout(STATEMENT_TIMEOUT, false);
  }
  if (coverage == Coverage::kCovered) {
    const Node* utility = IsA(statement, PlannedStmt)
                              ? reinterpret_cast<const PlannedStmt*>(statement)->utilityStmt
                              : nullptr;
    current.is_fetch = utility != nullptr && IsA(utility, FetchStmt);
    current.logged = false;
    current.start = ArrivalTime();
    if (rules->needs_meter) StartMetering(*rules);
    current.rules = rules;
  }
  current.open = true;
  if (coverage == Coverage::kCovered && !rules->cancelling.empty()) {
    CancelIfMet(*rules, {GetCurrentTimestamp() - current.start});
  }
}

void StopMetering() {
  if (IsParallelWorker()) {
    statement_meter.ReleaseMemory();
  } else {
    SessionActivity().metered.store(false, kRelaxed);
  }
}

// Forgets the statement, and acts on nothing.
[[gnu::hot]] void Close() {
  const Rules* rules = current.rules;
  current.rules = nullptr;
  current.open = false;
  GiveBackSlot();
  if (rules != nullptr && rules->needs_meter) StopMetering();
}

// What is due whether the statement succeeded or not.
void ActAtEnd(const Rules& rules, const Usage& usage) {
  if (!current.logged) {
    if (const Policy* policy = FirstMatch(rules.logging, usage))
      LogStatement(rules, *policy, usage);
  }
  if (const Policy* policy = FirstMatch(rules.setting_later, usage)) {
    pg::Entry([&] { RememberSettingPolicyMet(*policy); });
  }
}

// Under any role and in any group.
bool LimitsNobody(const Definitions& definitions) {
  return definitions.policies.empty() &&
         std::ranges::none_of(definitions.groups,
                              [](const GroupRow& group) { return group.max_concurrency > 0; });
}

void End() {
  const Rules* rules = current.rules;
  if (rules != nullptr && rules->needs_meter) statement_meter.Publish();
  const Rules* session = SessionRules();
  const bool is_timed = session != nullptr && session->watches_statements;
  const TimestampTz now = is_timed ? GetCurrentTimestamp() : 0;
  if (is_timed) current.previous_end = now;
  if (rules != nullptr) {
    const Usage usage = UsageAt(now, *rules);
    CancelIfMet(*rules, usage);
    if (!IsParallelWorker()) ActAtEnd(*rules, usage);
    // Once the watchdog has been told to keep off, no cancellation can arrive after the commit.
    current.rules = nullptr;
    if (current.cancelled_by != nullptr) {
      current.rules = rules;
      CancelIfMet(*rules, usage);
    }
    if (rules->needs_meter) StopMetering();
  }
  Close();
  if (session == nullptr || IsParallelWorker()) return;
  // Some settings act between statements, and the next one may wait before it reaches a hook.
  RefreshRulesIfStale();
  session = SessionRules();
  if (current.settings_changed || session->setting != nullptr) {
    ApplySettings(*session, Reimpose::kAllWithNotice);
  }
  pg::policies_are_idle =
      LimitsNobody(*session->definitions) && !current.settings_changed && !RulesAreStale();
}

}  // namespace

[[gnu::hot]] void EnterPhase(const Node* statement) {
  COLUMNAR_ASSERT(IsA(statement, Query) || IsA(statement, PlannedStmt));
  if (current.depth > 0) {
    current.depth = current.depth + 1;
    if (current.rules != nullptr) ReimposeSettings(Reimpose::kResourceLimits);
    return;
  }
  if (current.open && current.message_start != GetCurrentStatementStartTimestamp()) Close();
  current.depth = 1;
  pg::policies_are_idle = false;
  if (!current.open) Begin(statement);
}

[[gnu::hot]] void LeavePhase(AfterPhase after) {
  COLUMNAR_ASSERT(current.depth > 0);
  if (current.depth > 1) {
    if (after == AfterPhase::kEnds && current.rules != nullptr) CheckStatement();
  } else if (after == AfterPhase::kEnds) {
    End();
  } else if (after == AfterPhase::kMayPause) {
    GiveBackSlot();
  }
  current.depth = current.depth - 1;
}

void AbandonPhase() {
  COLUMNAR_ASSERT(current.depth > 0);
  if (current.depth > 1) {
    current.depth = current.depth - 1;
    return;
  }
  const Rules* rules = current.rules;
  Close();
  current.depth = 0;
  const Policy* cancelled_by = current.cancelled_by;
  current.cancelled_by = nullptr;
  if (rules == nullptr || IsParallelWorker()) return;
  HOLD_INTERRUPTS();
  const int64_t by_any_process = SessionActivity().cancelled_by.exchange(0);
  const int64_t policy_id = cancelled_by != nullptr ? cancelled_by->id : by_any_process;
  if (policy_id != 0) CountFiringOf(*rules, policy_id);
  ActAtEnd(*rules, UsageAt(GetCurrentTimestamp(), *rules));
  RESUME_INTERRUPTS();
}

[[gnu::hot]] const Rules* StatementRules() { return current.depth > 0 ? current.rules : nullptr; }

bool InOutermostPlan() { return current.depth == (current.is_fetch ? 2 : 1); }

Usage StatementUsage() {
  COLUMNAR_ASSERT(current.rules != nullptr);
  return UsageAt(GetCurrentTimestamp(), *current.rules);
}

void ResumeStatementFrom(const Usage& earlier) {
  current.start = current.start - earlier.microseconds;
  statement_meter.Count(earlier.rows, earlier.bytes);
  if (current.rules->needs_meter) SessionActivity().start = current.start;
  ResetWatchdog();
}

void CheckStatement() {
  const Rules* rules = StatementRules();
  if (rules == nullptr) return;
  if (rules->needs_meter) statement_meter.Publish();
  const Usage usage = StatementUsage();
  CancelIfMet(*rules, usage);
  // Any other might yet be outranked, so it waits for the statement's end.
  if (!current.logged && !rules->logging.empty() && !IsParallelWorker() &&
      rules->logging.front()->conditions.HoldFor(usage)) {
    LogStatement(*rules, *rules->logging.front(), usage);
  }
}

void RelabelCancellation(void*) {
  const Policy* policy = current.cancelled_by;
  if (policy == nullptr || geterrcode() != ERRCODE_QUERY_CANCELED) return;
  errmsg(CANCELLED_BY_POLICY, policy->name.c_str());
  errdetail(CONDITIONS_MET, policy->conditions_text.c_str());
}

[[gnu::hot]] void PrepareForStatement() {
  if (current.depth > 0 || MyBackendType != B_BACKEND || debug_query_string == nullptr) return;
  if (current.open) {
    if (current.message_start == GetCurrentStatementStartTimestamp()) return;
    Close();
  }
  RefreshRulesIfStale();
}

void CleanUpAfterAbort() {
  if (current.depth > 0 || proc_exit_inprogress) return;
  Close();
  current.cancelled_by = nullptr;
  if (!WatchdogIsRunning()) ResetWatchdog();
}

void RelabelCancellationOutsidePhase(ErrorData* error) {
  const Policy* policy = current.cancelled_by;
  if (policy == nullptr || current.depth > 0 || error->elevel != ERROR ||
      error->sqlerrcode != ERRCODE_QUERY_CANCELED) {
    return;
  }
  current.cancelled_by = nullptr;
  error->message = psprintf(CANCELLED_BY_POLICY, policy->name.c_str());
  error->detail = psprintf(CONDITIONS_MET, policy->conditions_text.c_str());
  CountFiringOf(*SessionRules(), policy->id);
}

}  // namespace columnar::workload

#undef CANCELLED_BY_POLICY
#undef CONDITIONS_MET
