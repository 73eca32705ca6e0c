#pragma once

#include "pg/postgres.h"

namespace columnar {

// If the rel is a columnar table, puts columnar scans in the place of its sequential ones.
void AddTablePaths(PlannerInfo* root, RelOptInfo* rel);

}  // namespace columnar
