#include "planner/grouping_paths.h"

#include <optional>

#include "executor/expression_shapes.h"
#include "pg/compat_executor.h"
#include "planner/distinct_aggregates.h"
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

// How the scans and the Agg node above them share the work.
struct TwoStages {
  PathTarget* scan_target;
  PathTarget* final_target;
  AggSplit split;
  List* originals;  // what the final target equals, unless it is the query's own
};

TwoStages SplitByPartialStates(const GroupingInputs& inputs, const RelOptInfo* output) {
  for (int place = 0; place < list_length(inputs.aggregates); ++place) {
    auto* partial = static_cast<Aggref*>(copyObjectImpl(list_nth(inputs.aggregates, place)));
    mark_partial_aggref(partial, AGGSPLIT_INITIAL_SERIAL);
    add_column_to_pathtarget(inputs.target, &partial->xpr, 0);
  }
  return {inputs.target, output->reltarget, AGGSPLIT_FINAL_DESERIAL, NIL};
}

std::optional<TwoStages> SplitByFinerGroups(const GroupingInputs& inputs,
                                            const RelOptInfo* output) {
  TwoStages stages{copy_pathtarget(inputs.target), copy_pathtarget(inputs.target), AGGSPLIT_SIMPLE,
                   list_concat_copy(inputs.target->exprs, inputs.aggregates)};
  for (int place = 0; place < list_length(inputs.aggregates); ++place) {
    Expr* restated =
        RestateOverGroups(list_nth_node(Aggref, inputs.aggregates, place), stages.scan_target);
    if (restated == nullptr) return std::nullopt;
    add_column_to_pathtarget(stages.final_target, restated, 0);
  }
  if (!equal(stages.final_target->exprs, stages.originals)) return stages;
  return TwoStages{stages.scan_target, output->reltarget, AGGSPLIT_SIMPLE, NIL};
}

void AddFinalAggregation(PlannerInfo* root, RelOptInfo* output, const GroupPathExtraData* extra,
                         const TwoStages& stages, Path* scan, double groups) {
  AggClauseCosts costs{};
  get_agg_clause_costs(root, stages.split, &costs);
  List* clauses = GroupClausesOf(root);
  auto* having = reinterpret_cast<List*>(extra->havingQual);
  const bool is_restated = stages.originals != NIL;
  const auto add = [&](AggStrategy strategy, List* order) {
    Path* path = &create_agg_path(root, output, CollectRows(root, output, scan, order),
                                  stages.final_target, strategy, stages.split, clauses,
                                  is_restated ? NIL : having, &costs, groups)
                      ->path;
    add_path(output, is_restated ? MakeRestatementPath(root, output, path, stages.originals, having)
                                 : path);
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
  const GroupingInputs inputs = FindGroupingInputs(root, output, extra);
  const std::optional<TwoStages> stages = (extra->flags & GROUPING_CAN_PARTIAL_AGG) != 0
                                              ? SplitByPartialStates(inputs, output)
                                              : SplitByFinerGroups(inputs, output);
  if (!stages || stages->scan_target->exprs == NIL) return;
  set_pathtarget_cost_width(root, stages->scan_target);
  if (stages->originals != NIL) set_pathtarget_cost_width(root, stages->final_target);
  const double groups = EstimateGroups(root, input, inputs.keys, input->rows);
  for (const bool parallel : {false, true}) {
    if (parallel && !output->consider_parallel) break;
    Path* scan = MakeGroupedScan(root, input, leaves, stages->scan_target, parallel);
    if (scan == nullptr) break;
    AddFinalAggregation(root, output, extra, *stages, scan, groups);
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
