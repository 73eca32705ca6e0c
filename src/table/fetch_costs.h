#pragma once

#include "pg/postgres.h"

namespace columnar {

// PostgreSQL takes fetching a row by its TID for reading a page. This has the planner add, to each
// scan of a columnar table's indexes, what decoding the row costs.
void ChargeIndexesForFetches(PlannerInfo* root, Oid table, bool is_parent, RelOptInfo* rel);

}  // namespace columnar
