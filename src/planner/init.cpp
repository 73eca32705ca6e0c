#include "planner/init.h"

#include "executor/switches.h"
#include "pg/hooks.h"
#include "planner/engine/conversion.h"
#include "planner/engine_costs.h"
#include "planner/rechecked_subqueries.h"
#include "planner/scan_path.h"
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
                                 RelOptInfo* output, void* /*extra*/) {
  if (stage == UPPERREL_GROUP_AGG && IsEngineOn()) DiscountGrouping(root, input, output);
}

[[gnu::hot]] PlannedStmt* PlanStatement(const pg::PlannerCall& call) {
  const uint64_t scans_before = scans_planned;
  PlannedStmt* statement = call.Run();
  if (scans_planned != scans_before && IsEngineOn())
    UseEngineIn(statement, call.query, call.options);
  return statement;
}

}  // namespace

void InitPlanner() {
  pg::AroundPlanner(pg::Phase::kExecution, PlanStatement);
  pg::OnRelationInfo(pg::PathPhase::kColumnar, DescribeRelation);
  pg::OnTablePaths(pg::PathPhase::kColumnar, PlanTable);
  pg::OnUpperPaths(pg::PathPhase::kColumnar, PlanUpperStage);
}

}  // namespace columnar
