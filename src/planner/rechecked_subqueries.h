#pragma once

#include "pg/postgres.h"

namespace columnar {

// When a statement rechecks a concurrently changed row, it starts its subqueries again with no
// executor hook, so nothing can stop their bitmap scans from prefetching. This keeps the planner
// from choosing such a scan for a table on which prefetching could fail.
void AvoidBitmapScansInRechecks(const PlannerInfo* root, Oid id, RelOptInfo* rel);

}  // namespace columnar
