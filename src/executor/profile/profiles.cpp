#include "executor/profile/profiles.h"

#include <cstring>

#include "executor/profile/profile_store.h"
#include "executor/scan/scan_execution.h"
#include "executor/scan/scan_node.h"
#include "executor/switches.h"
#include "pg/compat_executor.h"
#include "pg/hooks.h"
#include "table/access_method.h"

namespace columnar {
namespace {

bool ReadsColumnarTable(const PlannedStmt* statement) {
  for (int place = 0; place < list_length(statement->rtable); ++place) {
    const RangeTblEntry* entry = list_nth_node(RangeTblEntry, statement->rtable, place);
    if (entry->rtekind == RTE_RELATION && IsColumnar(entry->relid)) {
      return true;
    }
  }
  return false;
}

[[gnu::hot]] bool WantsProfile(const QueryDesc* query, int flags) {
  return enable_profile && !IsParallelWorker() && (flags & EXEC_FLAG_EXPLAIN_ONLY) == 0 &&
         ReadsColumnarTable(query->plannedstmt);
}

[[gnu::hot]] void StartProfiledExecutor(const pg::StartCall& call) {
  QueryDesc* query = call.query;
  const bool wanted = WantsProfile(query, call.flags);
  if (wanted) query->instrument_options |= INSTRUMENT_ROWS;
  call.Run();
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

[[gnu::hot]] void EndProfiledExecutor(const pg::QueryCall& call) {
  QueryDesc* query = call.query;
  if (query->totaltime != nullptr && query->instrument_options != 0 &&
      query->sourceText != nullptr && WantsProfile(query, query->estate->es_top_eflags)) {
    MemoryContext outer = MemoryContextSwitchTo(query->estate->es_query_cxt);
    KeepProfile(query);
    MemoryContextSwitchTo(outer);
  }
  call.Run();
}

}  // namespace

void InitProfiles() {
  InitProfileStore();
  pg::AroundExecutorStart(pg::Phase::kProfiles, StartProfiledExecutor);
  pg::AroundExecutorEnd(pg::Phase::kProfiles, EndProfiledExecutor);
}

}  // namespace columnar
