#include "rewrite/input_plans.h"

#include "rewrite/nodes.h"
#include "rewrite/states_node.h"
#include "rewrite/time_range.h"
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

// Builds a subplan, and the parameters that the ViewAndRest node will set for it.
class SubplanBuilder {
 public:
  explicit SubplanBuilder(PlannerInfo* root) : root_(root), subplan_(makeNode(SubPlan)) {}

  // EXPLAIN shows the name wherever the parameter is used.
  Expr* AddParameter(Oid type, const char* name) {
    Param* parameter = generate_new_exec_param(root_, type, -1, InvalidOid);
    subplan_->parParam = lappend_int(subplan_->parParam, parameter->paramid);
    subplan_->args = lappend(subplan_->args, makeConst(UNKNOWNOID, -1, InvalidOid, -2,
                                                       CStringGetDatum(name), false, false));
    return &parameter->xpr;
  }

  // first <= value <= last, for two new parameters.
  List* Between(const Expr* value, const char* first, const char* last) {
    const Oid type = exprType(AsNode(value));
    const Oid family = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
    const auto compare = [&](int16 strategy, const char* name) {
      return make_opclause(get_opfamily_member(family, type, type, strategy), BOOLOID, false,
                           Copy(value), AddParameter(type, name), InvalidOid, InvalidOid);
    };
    List* from = lappend(NIL, compare(BTGreaterEqualStrategyNumber, first));
    return lappend(from, compare(BTLessEqualStrategyNumber, last));
  }

  SubPlan* Finish(Query* query, char* name) {
    // The planner lets a subquery use the parameters that its parent lists.
    List* const outer_parameters = root_->plan_params;
    root_->plan_params = NIL;
    CollectParameters(query->jointree->quals, &root_->plan_params);
    // Too little is read for workers to pay, and planning for them takes time.
    const bool allowed_workers = root_->glob->parallelModeOK;
    root_->glob->parallelModeOK = false;
    PlannerInfo* subroot = PlanSubquery(root_, query);
    root_->glob->parallelModeOK = allowed_workers;
    root_->plan_params = outer_parameters;

    Path* path = fetch_upper_rel(subroot, UPPERREL_FINAL, nullptr)->cheapest_total_path;
    subplan_->plan_id = RegisterSubplan(subroot, path, create_plan(subroot, path));
    subplan_->plan_name = name;
    subplan_->subLinkType = EXISTS_SUBLINK;
    return subplan_;
  }

 private:
  PlannerInfo* root_;
  SubPlan* subplan_;
};

// Its columns are the keys, the parts and the axis.
SubPlan* PlanViewSide(const ViewMatch& match, const List* filters) {
  SubplanBuilder builder(match.query->root);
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
      conditions = list_concat(conditions, builder.Between(axis, "first bucket", "last bucket"));
    }
  }
  query->targetList = MakeTargetList(columns);
  query->jointree->quals = AsNode(make_ands_explicit(conditions));
  return builder.Finish(query, psprintf("States of %s", get_rel_name(match.view->view)));
}

// The parameters are in the order that StatesSpec::rest describes.
Expr* GapCondition(const ViewMatch& match, SubplanBuilder* builder) {
  Expr* time = match.axis->bucket.source;
  List* arms = lappend(NIL, make_andclause(builder->Between(time, "gap start", "gap end")));
  arms = lappend(arms, make_andclause(builder->Between(time, "next gap start", "next gap end")));
  if (match.time_filters == NIL) {
    arms = lappend(arms, make_and_qual(AsNode(MakeNullTest(time, IS_NULL)),
                                       AsNode(builder->AddParameter(BOOLOID, "view unused"))));
  }
  return make_orclause(arms);
}

SubPlan* PlanTableSide(const ViewMatch& match, const List* columns) {
  const GroupedQuery& grouped = *match.query;
  SubplanBuilder builder(grouped.root);
  List* conditions = list_copy(grouped.filters);
  if (match.axis != nullptr) conditions = lappend(conditions, GapCondition(match, &builder));

  Query* query = makeNode(Query);
  query->commandType = CMD_SELECT;
  query->queryId = kRestQueryId;
  query->hasAggs = true;
  CopyTableEntry(grouped.root->parse, grouped.entry, query);
  RangeTblRef* table = makeNode(RangeTblRef);
  table->rtindex = 1;
  query->jointree = makeFromExpr(lappend(NIL, table), AsNode(Copy(make_ands_explicit(conditions))));
  query->targetList = MakeTargetList(Copy(columns));
  for (Node* node : {query->jointree->quals, AsNode(query->targetList)}) {
    ChangeVarNodes(node, static_cast<int>(grouped.table->relid), 1, 0);
  }
  for (TargetEntry* entry : Items<TargetEntry>(query->targetList)) {
    if (IsA(entry->expr, Aggref)) continue;
    SortGroupClause* clause = MakeGroupClause(entry->expr);
    clause->tleSortGroupRef = entry->ressortgroupref = entry->resno;
    query->groupClause = lappend(query->groupClause, clause);
  }
  return builder.Finish(query, psprintf("Rest of %s", get_rel_name(grouped.entry->relid)));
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
  spec.states = PlanViewSide(match, filters);
  if (match.axis != nullptr || match.needs_zone) spec.rest = PlanTableSide(match, spec.columns);
  return MakeStatesNode(spec);
}

}  // namespace columnar::rewrite
