#pragma once

// A query with a DISTINCT aggregate cannot have partial aggregation. Its scans can still group by
// that aggregate's argument too, and the query's other aggregates then add up the scans' results.

#include "pg/postgres.h"

namespace columnar {

// Adds to a grouped scan's `target` what the aggregate needs, and returns an equal expression over
// that. Null if there is none.
Expr* RestateOverGroups(Aggref* aggregate, PathTarget* target);

// Presents the columns of `path` as the `originals` that they equal, then applies HAVING and
// computes the rel's target.
Path* MakeRestatementPath(PlannerInfo* root, RelOptInfo* rel, Path* path, List* originals,
                          List* having);

}  // namespace columnar
