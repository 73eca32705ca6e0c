// What the planner made of each view, kept only while columnar.explain_rewrite asks.
#pragma once

#include "pg/postgres.h"

namespace columnar::rewrite {

struct Verdict {
  Oid view;
  bool chosen;
  const char* reason;
};

// Plans `query`, and adds a Verdict for each view that was considered to `verdicts`.
PlannedStmt* PlanWithVerdicts(Query* query, const char* text, List** verdicts);

bool WantsVerdicts();

// A view may be considered for several parts of a query. Being chosen for one outweighs the rest.
void RecordVerdict(const Verdict& verdict);

Verdict* FindVerdict(const List* verdicts, Oid view);

}  // namespace columnar::rewrite
