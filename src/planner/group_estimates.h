#pragma once

#include "pg/postgres.h"

namespace columnar {

// How many groups `rows` of the rel's rows form. PostgreSQL takes an expression to have as many
// values as its columns, which is far too many for a time bucket or a jsonb key.
double EstimateGroups(PlannerInfo* root, const RelOptInfo* rel, List* keys, double rows);

}  // namespace columnar
