#pragma once

// What the planner must know of the engine before there is a plan to convert.

#include "pg/postgres.h"

namespace columnar {

// Whether the query does work for each row that only PostgreSQL can, and so gains from its parallel
// workers what the engine's threads cannot give.
bool NeedsWorkerProcesses(PlannerInfo* root);

// Lowers the costs of those paths of a grouped rel that the engine will run.
void DiscountGrouping(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output);

}  // namespace columnar
