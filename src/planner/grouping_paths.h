#pragma once

#include "pg/postgres.h"

namespace columnar {

// Add paths in which the scans of `input` do most of the work, if it is made of columnar tables.
void AddGroupingPaths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output,
                      GroupPathExtraData* extra);
void AddDistinctPaths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output);

}  // namespace columnar
