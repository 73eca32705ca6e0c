#include "rewrite/verdicts.h"

#include "pg/nodes.h"

namespace columnar::rewrite {
namespace {

struct VerdictLog {
  List** verdicts = nullptr;
  MemoryContext context = nullptr;
};

VerdictLog verdict_log;

}  // namespace

PlannedStmt* PlanWithVerdicts(Query* query, const char* text, List** verdicts) {
  const VerdictLog outer = verdict_log;
  PlannedStmt* volatile plan = nullptr;
  verdict_log = {verdicts, CurrentMemoryContext};
  PG_TRY();
  { plan = pg_plan_query(query, text, CURSOR_OPT_PARALLEL_OK, nullptr); }
  PG_FINALLY();
  { verdict_log = outer; }
  PG_END_TRY();
  return plan;
}

bool WantsVerdicts() { return verdict_log.verdicts != nullptr; }

Verdict* FindVerdict(const List* verdicts, Oid view) {
  for (Verdict* verdict : Each<Verdict*>(verdicts)) {
    if (verdict->view == view) return verdict;
  }
  return nullptr;
}

void RecordVerdict(const Verdict& verdict) {
  if (!WantsVerdicts()) return;
  MemoryContext outer = MemoryContextSwitchTo(verdict_log.context);
  const Verdict copy = {verdict.view, verdict.chosen, pstrdup(verdict.reason)};
  if (Verdict* known = FindVerdict(*verdict_log.verdicts, verdict.view); known == nullptr) {
    *verdict_log.verdicts = lappend(*verdict_log.verdicts, PallocCopy(copy));
  } else if (!known->chosen) {
    *known = copy;
  }
  MemoryContextSwitchTo(outer);
}

}  // namespace columnar::rewrite
