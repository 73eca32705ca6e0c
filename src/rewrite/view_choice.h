#pragma once

#include "pg/postgres.h"

namespace columnar::rewrite {

// columnar.enable_view_rewrite
extern bool enable_view_rewrite;

// Replaces the paths of `output`, which groups `input`, if a view gives its rows more cheaply.
void ConsiderViews(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                   RelOptInfo* output);

}  // namespace columnar::rewrite
