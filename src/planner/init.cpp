#include "planner/init.h"

#include <utility>

#include "executor/switches.h"
#include "planner/grouping_paths.h"
#include "planner/rechecked_subqueries.h"
#include "planner/table_paths.h"

namespace columnar {
namespace {

get_relation_info_hook_type next_info_hook = nullptr;
set_rel_pathlist_hook_type next_table_hook = nullptr;
create_upper_paths_hook_type next_upper_hook = nullptr;

void DescribeRelation(PlannerInfo* root, Oid id, bool is_parent, RelOptInfo* rel) {
  if (next_info_hook != nullptr) next_info_hook(root, id, is_parent, rel);
  AvoidBitmapScansInRechecks(root, id, rel);
}

void PlanTable(PlannerInfo* root, RelOptInfo* rel, Index index, RangeTblEntry* entry) {
  if (next_table_hook != nullptr) next_table_hook(root, rel, index, entry);
  if (enable_custom_scan) AddTablePaths(root, rel);
}

void PlanUpperStage(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                    RelOptInfo* output, void* extra) {
  if (next_upper_hook != nullptr) next_upper_hook(root, stage, input, output, extra);
  if (!enable_custom_scan || !enable_vectorization) return;
  if (stage == UPPERREL_GROUP_AGG) {
    AddGroupingPaths(root, input, output, static_cast<GroupPathExtraData*>(extra));
  } else if (stage == UPPERREL_DISTINCT) {
    AddDistinctPaths(root, input, output);
  }
}

}  // namespace

void InitPlanner() {
  next_info_hook = std::exchange(get_relation_info_hook, DescribeRelation);
  next_table_hook = std::exchange(set_rel_pathlist_hook, PlanTable);
  next_upper_hook = std::exchange(create_upper_paths_hook, PlanUpperStage);
}

}  // namespace columnar
