#include "executor/profiles.h"

#include <cstring>
#include <utility>

#include "executor/profile_store.h"
#include "executor/scan_execution.h"
#include "executor/scan_node.h"
#include "executor/switches.h"
#include "pg/compat_executor.h"
#include "pg/guard.h"
#include "table/access_method.h"

namespace columnar {
namespace {

ExecutorStart_hook_type next_executor_start = nullptr;
ExecutorEnd_hook_type next_executor_end = nullptr;

bool ReadsColumnarTable(const PlannedStmt* statement) {
  for (int place = 0; place < list_length(statement->rtable); ++place) {
    const RangeTblEntry* entry = list_nth_node(RangeTblEntry, statement->rtable, place);
    if (entry->rtekind == RTE_RELATION && pg::Entry([&] { return IsColumnar(entry->relid); })) {
      return true;
    }
  }
  return false;
}

bool WantsProfile(const QueryDesc* query, int flags) {
  return enable_profile && !IsParallelWorker() && (flags & EXEC_FLAG_EXPLAIN_ONLY) == 0 &&
         ReadsColumnarTable(query->plannedstmt);
}

void StartProfiledExecutor(QueryDesc* query, int flags) {
  const bool wanted = WantsProfile(query, flags);
  if (wanted) query->instrument_options |= INSTRUMENT_ROWS;
  (next_executor_start != nullptr ? next_executor_start : standard_ExecutorStart)(query, flags);
  if (!wanted || query->totaltime != nullptr) return;
  MemoryContext outer = MemoryContextSwitchTo(query->estate->es_query_cxt);
  query->totaltime = InstrAlloc(1, INSTRUMENT_ALL, false);
  MemoryContextSwitchTo(outer);
}

bool SumScanCounters(PlanState* node, void* sum) {
  if (const ScanExecution* scan = ExecutionOf(node)) {
    static_cast<ScanCounters*>(sum)->Add(scan->Counters());
  }
  return WalkPlanStates(node, SumScanCounters, sum);
}

template <size_t kSize>
void CopyClipped(const char* text, int length, char (&out)[kSize]) {
  const int kept = pg_mbcliplen(text, length, kSize - 1);
  memcpy(out, text, kept);
  out[kept] = '\0';
}

void KeepProfile(QueryDesc* query) {
  auto* profile = static_cast<QueryProfile*>(palloc0(sizeof(QueryProfile)));
  InstrEndLoop(query->totaltime);
  profile->database = MyDatabaseId;
  profile->user = GetUserId();
  profile->started_at = GetCurrentStatementStartTimestamp();
  profile->duration_ms = query->totaltime->total * 1000;
  profile->rows_returned = query->estate->es_processed;
  ScanCounters sum;
  SumScanCounters(query->planstate, &sum);
  profile->counters = sum.values;

  int start = query->plannedstmt->stmt_location;
  int length = query->plannedstmt->stmt_len;
  const char* text = CleanQuerytext(query->sourceText, &start, &length);
  CopyClipped(text, length, profile->query);

  ExplainState* explain = NewExplainState();
  explain->analyze = true;
  explain->costs = false;
  ExplainBeginOutput(explain);
  ExplainPrintPlan(explain, query);
  ExplainEndOutput(explain);
  CopyClipped(explain->str->data, explain->str->len, profile->plan);
  StoreProfile(*profile);
}

void EndProfiledExecutor(QueryDesc* query) {
  if (query->totaltime != nullptr && query->instrument_options != 0 &&
      query->sourceText != nullptr && WantsProfile(query, query->estate->es_top_eflags)) {
    MemoryContext outer = MemoryContextSwitchTo(query->estate->es_query_cxt);
    KeepProfile(query);
    MemoryContextSwitchTo(outer);
  }
  (next_executor_end != nullptr ? next_executor_end : standard_ExecutorEnd)(query);
}

}  // namespace

void InitProfiles() {
  InitProfileStore();
  next_executor_start = std::exchange(ExecutorStart_hook, StartProfiledExecutor);
  next_executor_end = std::exchange(ExecutorEnd_hook, EndProfiledExecutor);
}

}  // namespace columnar
