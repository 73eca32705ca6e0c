#include "planner/grouping_paths.h"

#include "executor/expression_shapes.h"
#include "pg/compat_executor.h"
#include "planner/group_estimates.h"
#include "planner/grouped_scan.h"
#include "planner/scanned_table.h"

namespace columnar {
namespace {

// What the query's final aggregation takes from below.
struct GroupingInputs {
  PathTarget* target;  // the group keys, and columns that depend on them
  List* keys;
  List* aggregates;
};

bool CollectGroupingInputs(Node* node, void* argument) {
  auto* inputs = static_cast<GroupingInputs*>(argument);
  if (node == nullptr || list_member(inputs->keys, node)) return false;
  if (IsA(node, Aggref)) {
    inputs->aggregates = list_append_unique(inputs->aggregates, node);
  } else if (IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, GroupingFunc)) {
    add_new_column_to_pathtarget(inputs->target, AsExpr(node));
  } else {
    return WalkExpression(node, CollectGroupingInputs, argument);
  }
  return false;
}

GroupingInputs FindGroupingInputs(PlannerInfo* root, const RelOptInfo* output,
                                  const GroupPathExtraData* extra) {
  GroupingInputs inputs{create_empty_pathtarget(), NIL, NIL};
  const List* clauses = root->parse->groupClause;
  for (int place = 0; place < list_length(clauses); ++place) {
    SortGroupClause* clause = list_nth_node(SortGroupClause, clauses, place);
    Expr* key = AsExpr(get_sortgroupclause_expr(clause, extra->targetList));
    add_column_to_pathtarget(inputs.target, key, clause->tleSortGroupRef);
    inputs.keys = lappend(inputs.keys, key);
  }
  CollectGroupingInputs(AsNode(output->reltarget->exprs), &inputs);
  CollectGroupingInputs(extra->havingQual, &inputs);
  return inputs;
}

void AddPartialStates(GroupingInputs& inputs) {
  for (int place = 0; place < list_length(inputs.aggregates); ++place) {
    auto* partial = static_cast<Aggref*>(copyObjectImpl(list_nth(inputs.aggregates, place)));
    mark_partial_aggref(partial, AGGSPLIT_INITIAL_SERIAL);
    add_column_to_pathtarget(inputs.target, &partial->xpr, 0);
  }
}

bool IgnoresDuplicates(const Aggref* aggregate) {
  if (aggregate->aggdistinct != NIL) return true;
  HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate->aggfnoid));
  const bool is_extreme =
      OidIsValid(reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(tuple))->aggsortop);
  ReleaseSysCache(tuple);
  return is_extreme && aggregate->aggorder == NIL;
}

// DISTINCT aggregates have no partial states, but the scan can drop repeated rows for them.
bool AddArgumentsAsKeys(GroupingInputs& inputs) {
  for (int place = 0; place < list_length(inputs.aggregates); ++place) {
    const Aggref* aggregate = list_nth_node(Aggref, inputs.aggregates, place);
    if (!IgnoresDuplicates(aggregate)) return false;
    List* arguments = get_tlist_exprs(aggregate->args, true);
    for (int i = 0; i < list_length(arguments); ++i) {
      Expr* argument = ExprAt(arguments, i);
      if (!CanRunOnBatches(argument)) return false;
      if (!DependsOnRow(argument)) continue;
      // It will be computed for the rows that FILTER rejects too.
      const bool may_fail = !IsA(WithoutRelabel(argument), Var) && !IsJsonAccess(argument);
      if (aggregate->aggfilter != nullptr && may_fail) return false;
      add_new_column_to_pathtarget(inputs.target, argument);
    }
    if (aggregate->aggfilter) add_new_column_to_pathtarget(inputs.target, aggregate->aggfilter);
  }
  return true;
}

void AddFinalAggregation(PlannerInfo* root, RelOptInfo* output, const GroupPathExtraData* extra,
                         Path* scan, AggSplit split, double groups) {
  AggClauseCosts costs{};
  get_agg_clause_costs(root, split, &costs);
  List* clauses = GroupClausesOf(root);
  const auto add = [&](AggStrategy strategy, List* order) {
    add_path(output, &create_agg_path(root, output, CollectRows(root, output, scan, order),
                                      output->reltarget, strategy, split, clauses,
                                      reinterpret_cast<List*>(extra->havingQual), &costs, groups)
                          ->path);
  };
  if ((extra->flags & GROUPING_CAN_USE_SORT) != 0) {
    add(root->parse->groupClause == NIL ? AGG_PLAIN : AGG_SORTED, root->group_pathkeys);
  }
  if ((extra->flags & GROUPING_CAN_USE_HASH) != 0 && clauses != NIL) add(AGG_HASHED, NIL);
}

}  // namespace

void AddGroupingPaths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output,
                      GroupPathExtraData* extra) {
  List* leaves = root->parse->groupingSets == NIL ? DescribeLeaves(root, input) : NIL;
  if (leaves == NIL || root->parse->hasTargetSRFs) return;
  GroupingInputs inputs = FindGroupingInputs(root, output, extra);
  const bool has_partial_states = (extra->flags & GROUPING_CAN_PARTIAL_AGG) != 0;
  if (has_partial_states) {
    AddPartialStates(inputs);
  } else if (!AddArgumentsAsKeys(inputs)) {
    return;
  }
  if (inputs.target->exprs == NIL) return;
  set_pathtarget_cost_width(root, inputs.target);
  for (const bool parallel : {false, true}) {
    if (parallel && !output->consider_parallel) break;
    Path* scan = MakeGroupedScan(root, input, leaves, inputs.target, parallel);
    if (scan == nullptr) break;
    AddFinalAggregation(root, output, extra, scan,
                        has_partial_states ? AGGSPLIT_FINAL_DESERIAL : AGGSPLIT_SIMPLE,
                        EstimateGroups(root, input, inputs.keys, input->rows));
  }
}

void AddDistinctPaths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output) {
  List* clauses = root->parse->distinctClause;
  if (root->parse->hasDistinctOn || !grouping_is_hashable(clauses)) return;
  List* leaves = DescribeLeaves(root, input);
  if (leaves == NIL) return;
  PathTarget* target = input->cheapest_total_path->pathtarget;
  for (const bool parallel : {false, true}) {
    if (parallel && !output->consider_parallel) break;
    Path* scan = MakeGroupedScan(root, input, leaves, target, parallel);
    if (scan == nullptr) break;
    add_path(output, &create_agg_path(root, output, CollectRows(root, output, scan, NIL), target,
                                      AGG_HASHED, AGGSPLIT_SIMPLE, clauses, NIL, nullptr,
                                      EstimateGroups(root, input, target->exprs, input->rows))
                          ->path);
  }
}

}  // namespace columnar
