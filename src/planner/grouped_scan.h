#pragma once

#include "pg/postgres.h"

namespace columnar {

// Scans of `leaves`, the ScannedTables of `rel`, that aggregate as they go. Of the target's
// expressions, the Aggrefs are partial and the rest are grouped by. A partial path if `parallel`.
// Null if there is no such path.
Path* MakeGroupedScan(PlannerInfo* root, RelOptInfo* rel, List* leaves, PathTarget* target,
                      bool parallel);

// All the rows of a path that may be partial, sorted by `pathkeys` if there are any.
Path* CollectRows(PlannerInfo* root, RelOptInfo* output, Path* path, List* pathkeys);

}  // namespace columnar
