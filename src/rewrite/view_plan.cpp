#include "rewrite/view_plan.h"

#include "pg/nodes.h"
#include "rewrite/answer_node.h"
#include "rewrite/function_rights.h"
#include "rewrite/merge_plan.h"
#include "rewrite/states_plan.h"
#include "rewrite/verdicts.h"
#include "views/read/live_states.h"

namespace columnar::rewrite {
namespace {

struct ViewPath {
  CustomPath custom;
  const ViewMatch* match;
  ViewCost cost;
};

void NoteChosen(const ViewMatch& match) {
  if (!WantsVerdicts()) return CountViewChosen(match.view->state);
  RecordVerdict(
      {match.view->view, true,
       match.bounds == NIL
           ? "the view holds all that the query needs"
           : "whole time buckets come from the view, and any ragged ends from the table"});
}

Plan* PlanViewPath(PlannerInfo* /*root*/, RelOptInfo* /*relation*/, CustomPath* custom,
                   List* target_list, List* /*clauses*/, List* /*children*/) {
  const auto* path = reinterpret_cast<ViewPath*>(custom);
  const ViewMatch& match = *path->match;
  const GroupedQuery& query = *match.query;
  NoteChosen(match);
  ++view_plan_count;
  List* early_filters = NIL;
  List* late_filters = NIL;
  for (Expr* filter : Each<Expr*>(match.key_filters)) {
    List** filters = IsSafeOnAnyState(match, filter) ? &early_filters : &late_filters;
    *filters = lappend(*filters, filter);
  }
  Plan* states = PlanStates(match, early_filters, path->cost);

  AnswerSpec answer = {};
  answer.view = match.view->view;
  answer.columns = list_copy(query.original_groups);
  for (const QueryAggregate* aggregate : Each<QueryAggregate*>(query.aggregates)) {
    answer.columns = lappend(answer.columns, aggregate->original);
  }
  answer.functions = FunctionsIn(list_concat_copy(answer.columns, query.filters));
  answer.tables = TablesOf(query);
  answer.input = PlanMerge(match, states, late_filters, path->cost);
  return MakeAnswerNode(answer, target_list, query.having);
}

const CustomPathMethods kViewPathMethods = {"ViewAnswer", PlanViewPath, nullptr};

}  // namespace

uint64_t view_plan_count = 0;

Path* MakeViewPath(const ViewMatch& match, const ViewCost& cost, RelOptInfo* output) {
  ViewPath* path = PallocCopy(ViewPath{{}, &match, cost});
  Path& base = path->custom.path;
  base.type = T_CustomPath;
  base.pathtype = T_CustomScan;
  base.parent = output;
  base.pathtarget = match.query->target;
  base.rows = cost.groups;
  if (cost.sorts) base.pathkeys = match.query->root->sort_pathkeys;
  base.startup_cost = base.total_cost = cost.total;
  path->custom.flags = CUSTOMPATH_SUPPORT_PROJECTION;
  path->custom.methods = &kViewPathMethods;
  return &base;
}

}  // namespace columnar::rewrite
