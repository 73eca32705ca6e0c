#include "planner/engine_costs.h"

#include "executor/engine/aggregate_calls.h"
#include "executor/switches.h"
#include "planner/engine/subquery_lists.h"
#include "planner/group_estimates.h"
#include "planner/scanned_table.h"

namespace columnar {
namespace {

bool HasOtherAggregate(const PlannerInfo* root) {
  return AnyNode(ListOf({root->processed_tlist, root->parse->havingQual}), [](Node* node) {
    return IsA(node, Aggref) && RuleFor(castNode(Aggref, node)->aggfnoid) == nullptr;
  });
}

bool IsInterpreted(Oid function) {
  if (function < FirstUnpinnedObjectId) return false;
  HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
  if (tuple == nullptr) return false;
  const Oid language = reinterpret_cast<Form_pg_proc>(GETSTRUCT(tuple))->prolang;
  ReleaseSysCache(tuple);
  return language != INTERNALlanguageId && language != ClanguageId;
}

int CompareCosts(const ListCell* left, const ListCell* right) {
  return compare_path_costs(static_cast<Path*>(lfirst(left)), static_cast<Path*>(lfirst(right)),
                            TOTAL_COST);
}

}  // namespace

bool NeedsWorkerProcesses(PlannerInfo* root) {
  if (!IsEngineOn() || HasOtherAggregate(root)) return true;
  if (EngineUseIs(EngineUse::kAlways)) return false;
  List* expressions = ListOf({root->processed_tlist, root->parse->jointree});
  for (const Oid function : Each<Oid>(FunctionsIn(expressions))) {
    if (IsInterpreted(function)) return true;
  }
  const bool lists_subqueries = root->parse->commandType == CMD_SELECT && root->rowMarks == NIL;
  return AnyNode(root->processed_tlist, [](Node* node) { return IsA(node, SubPlan); }) ||
         AnyNode(expressions, [&](Node* node) {
           return IsA(node, AlternativeSubPlan) ||
                  (IsA(node, SubPlan) && !(lists_subqueries && IsListableSubquery(node)));
         });
}

void DiscountGrouping(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output) {
  // In units of cpu_operator_cost.
  constexpr double kOfKeyOrAggregate = 0.15;
  constexpr double kOfGroup = 10;
  const List* leaves = DescribeLeaves(root, input);
  if (leaves == NIL || HasOtherAggregate(root)) return;
  const List* keys = get_sortgrouplist_exprs(root->parse->groupClause, root->processed_tlist);
  const double groups = EstimateGroups(root, input, const_cast<List*>(keys), input->rows);
  const double work =
      kOfKeyOrAggregate * input->rows * (list_length(keys) + list_length(root->agginfos)) +
      kOfGroup * groups;
  for (Path* path : Each<Path*>(output->pathlist)) {
    if (!IsA(path, AggPath)) continue;
    const Path* below = castNode(AggPath, path)->subpath;
    if (IsA(below, SortPath)) below = reinterpret_cast<const SortPath*>(below)->subpath;
    const Path* scan = IsA(below, ProjectionPath)
                           ? reinterpret_cast<const ProjectionPath*>(below)->subpath
                           : below;
    if (!IsA(scan, CustomPath) && !IsA(scan, AppendPath)) continue;
    // No row is made, and kernels compute the keys.
    const double cost =
        std::max(scan->total_cost - cpu_tuple_cost * scan->rows, scan->startup_cost) +
        work * cpu_operator_cost;
    path->startup_cost = path->total_cost = std::min(path->total_cost, cost);
  }
  list_sort(output->pathlist, CompareCosts);
}

}  // namespace columnar
