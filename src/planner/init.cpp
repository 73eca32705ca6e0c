#include "planner/init.h"

#include "executor/switches.h"
#include "pg/hooks.h"
#include "planner/grouping_paths.h"
#include "planner/rechecked_subqueries.h"
#include "planner/table_paths.h"

namespace columnar {
namespace {

[[gnu::hot]] void DescribeRelation(PlannerInfo* root, Oid id, bool /*is_parent*/, RelOptInfo* rel) {
  AvoidBitmapScansInRechecks(root, id, rel);
}

[[gnu::hot]] void PlanTable(PlannerInfo* root, RelOptInfo* rel, Index /*index*/,
                            RangeTblEntry* /*entry*/) {
  if (enable_custom_scan) AddTablePaths(root, rel);
}

[[gnu::hot]] void PlanUpperStage(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                                 RelOptInfo* output, void* extra) {
  if (!enable_custom_scan || !enable_vectorization) return;
  if (stage == UPPERREL_GROUP_AGG) {
    AddGroupingPaths(root, input, output, static_cast<GroupPathExtraData*>(extra));
  } else if (stage == UPPERREL_DISTINCT) {
    AddDistinctPaths(root, input, output);
  }
}

}  // namespace

void InitPlanner() {
  pg::OnRelationInfo(pg::PathPhase::kColumnar, DescribeRelation);
  pg::OnTablePaths(pg::PathPhase::kColumnar, PlanTable);
  pg::OnUpperPaths(pg::PathPhase::kColumnar, PlanUpperStage);
}

}  // namespace columnar
