#include "rewrite/input_plans.h"

#include "rewrite/nodes.h"
#include "rewrite/rest_query.h"
#include "rewrite/states_node.h"
#include "views/live_states.h"

namespace columnar::rewrite {
namespace {

struct KeySubstitution {
  const ViewMatch* match;
  const List* columns;  // the target list of LiveStatesQuery, or NIL for placeholders
  bool met_bucket;
};

Expr* StateColumn(const List* columns, const ViewTerm* term) {
  return Copy(list_nth_node(TargetEntry, columns, term->column)->expr);
}

Node* SubstituteKeys(Node* node, void* context) {
  if (node == nullptr) return nullptr;
  auto* substitution = static_cast<KeySubstitution*>(context);
  for (const ViewTerm* key : Items<ViewTerm>(substitution->match->keys)) {
    if (!equal(key->expression, node)) continue;
    if (substitution->columns != NIL) return AsNode(StateColumn(substitution->columns, key));
    return AsNode(makeVar(1, 1, exprType(node), exprTypmod(node), exprCollation(node), 0));
  }
  for (const Bucket* bucket : Items<Bucket>(substitution->match->buckets)) {
    substitution->met_bucket |= equal(bucket->expression, node);
  }
  return MutateExpression(node, SubstituteKeys, context);
}

bool CollectParameters(Node* node, void* context) {
  if (node == nullptr) return false;
  if (IsA(node, Param) && castNode(Param, node)->paramkind == PARAM_EXEC) {
    PlannerParamItem* item = makeNode(PlannerParamItem);
    item->item = node;
    item->paramId = castNode(Param, node)->paramid;
    auto* items = static_cast<List**>(context);
    *items = lappend(*items, item);
  }
  return WalkExpression(node, CollectParameters, context);
}

// A parameter that the ViewAndRest node will set. EXPLAIN shows its name wherever it is used.
Expr* AddParameter(PlannerInfo* root, SubPlan* subplan, Oid type, const char* name) {
  Param* parameter = generate_new_exec_param(root, type, -1, InvalidOid);
  subplan->parParam = lappend_int(subplan->parParam, parameter->paramid);
  subplan->args = lappend(subplan->args, makeConst(UNKNOWNOID, -1, InvalidOid, -2,
                                                   CStringGetDatum(name), false, false));
  return &parameter->xpr;
}

// Returns the plan_id.
int PlanAsSubplan(PlannerInfo* root, Query* query) {
  // The planner lets a subquery use the parameters that its parent lists.
  List* const outer_parameters = root->plan_params;
  root->plan_params = NIL;
  CollectParameters(query->jointree->quals, &root->plan_params);
  PlannerInfo* subroot = PlanSubquery(root, query);
  root->plan_params = outer_parameters;

  Path* path = fetch_upper_rel(subroot, UPPERREL_FINAL, nullptr)->cheapest_total_path;
  return RegisterSubplan(subroot, path, create_plan(subroot, path));
}

// Its columns are the keys, the parts and the axis.
SubPlan* PlanStateScan(const ViewMatch& match, const List* filters) {
  PlannerInfo* root = match.query->root;
  SubPlan* subplan = makeNode(SubPlan);
  Query* query = LiveStatesQuery(*match.view);
  KeySubstitution substitution = {&match, query->targetList, false};
  List* conditions = list_concat(make_ands_implicit(AsExpr(query->jointree->quals)),
                                 castNode(List, SubstituteKeys(AsNode(filters), &substitution)));
  List* columns = NIL;
  for (const ViewTerm* term : Items<ViewTerm>(list_concat_copy(match.keys, match.parts))) {
    columns = lappend(columns, StateColumn(query->targetList, term));
  }
  if (match.axis != nullptr) {
    Expr* axis = StateColumn(query->targetList, match.axis);
    columns = lappend(columns, axis);
    if (match.time_filters != NIL) {
      Expr* first = AddParameter(root, subplan, exprType(AsNode(axis)), "first bucket");
      Expr* last = AddParameter(root, subplan, exprType(AsNode(axis)), "last bucket");
      conditions = list_concat(conditions, MakeBetween(axis, first, last));
    }
  }
  query->targetList = MakeTargetList(columns);
  query->jointree->quals = AsNode(make_ands_explicit(conditions));
  subplan->plan_id = PlanAsSubplan(root, query);
  subplan->plan_name = psprintf("States of %s", get_rel_name(match.view->view));
  subplan->subLinkType = EXISTS_SUBLINK;
  return subplan;
}

}  // namespace

bool IsSafeOnAnyState(const ViewMatch& match, Expr* expression) {
  KeySubstitution substitution = {&match, NIL, false};
  Node* over_keys = SubstituteKeys(AsNode(expression), &substitution);
  return !substitution.met_bucket && !contain_leaked_vars(over_keys);
}

Plan* PlanStates(const ViewMatch& match, const List* filters) {
  StatesSpec spec = {};
  for (const ViewTerm* term : Items<ViewTerm>(list_concat_copy(match.keys, match.parts))) {
    spec.columns = lappend(spec.columns, Copy(term->expression));
  }
  for (const Bucket* bucket : Items<Bucket>(match.buckets)) {
    spec.columns = lappend(spec.columns, bucket->expression);
  }
  spec.state_table = match.view->state;
  spec.view_zone = match.view->time_zone;
  spec.needs_zone = match.needs_zone;
  spec.axis = match.axis == nullptr ? nullptr : Copy(match.axis->expression);
  spec.bucket_count = list_length(match.buckets);
  spec.bounds = match.bounds;
  spec.states = PlanStateScan(match, filters);
  spec.rest = MakeRestQuery(*match.query, spec.columns, &spec.rest_parameters);
  return MakeStatesNode(spec);
}

}  // namespace columnar::rewrite
