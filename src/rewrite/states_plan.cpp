#include "rewrite/states_plan.h"

#include "pg/nodes.h"
#include "rewrite/rest_query.h"
#include "rewrite/states_node.h"
#include "views/read/live_states.h"

namespace columnar::rewrite {
namespace {

Expr* StateColumn(const ViewMatch& match, Index varno, const ViewTerm* term) {
  const Node* model = AsNode(term->expression);
  return &makeVar(static_cast<int>(varno), match.view->layout.KeyColumn(term->column),
                  exprType(model), exprTypmod(model), exprCollation(model), 0)
              ->xpr;
}

struct KeySubstitution {
  const ViewMatch* match;
  Index varno;  // of the state table
  bool met_bucket = false;
};

Node* SubstituteKeys(Node* node, void* context) {
  if (node == nullptr) return nullptr;
  auto* substitution = static_cast<KeySubstitution*>(context);
  const ViewMatch& match = *substitution->match;
  for (const ViewTerm* key : Each<ViewTerm*>(match.keys)) {
    if (equal(key->expression, node)) return AsNode(StateColumn(match, substitution->varno, key));
  }
  substitution->met_bucket |= list_member(TimeColumnsOf(match), node);
  return MutateExpression(node, SubstituteKeys, context);
}

// The entry asks for no privilege. Its table is locked already.
Index AddStateTable(Query* query, const ContinuousView& view) {
  RangeTblEntry* entry = makeNode(RangeTblEntry);
  entry->rtekind = RTE_RELATION;
  entry->relid = view.state;
  entry->relkind = RELKIND_RELATION;
  entry->rellockmode = AccessShareLock;
  entry->eref = makeAlias(get_rel_name(view.state), NIL);
  query->rtable = lappend(query->rtable, entry);
  return list_length(query->rtable);
}

// Its columns are the keys, the parts and the axis.
Plan* ScanStates(const ViewMatch& match, const List* filters, double time_share) {
  KeySubstitution substitution = {&match, AddStateTable(match.query->root->parse, *match.view)};
  List* columns = NIL;
  for (const ViewTerm* term : Each<ViewTerm*>(list_concat_copy(match.keys, match.parts))) {
    columns = lappend(columns, StateColumn(match, substitution.varno, term));
  }
  if (match.axis != nullptr) {
    columns = lappend(columns, StateColumn(match, substitution.varno, match.axis));
  }
  return PlanLiveStates(*match.view, substitution.varno, MakeTargetList(columns),
                        castNode(List, SubstituteKeys(AsNode(filters), &substitution)), time_share);
}

}  // namespace

bool IsSafeOnAnyState(const ViewMatch& match, Expr* expression) {
  if (expression == nullptr) return true;
  KeySubstitution substitution = {&match, 1};
  Node* over_keys = SubstituteKeys(AsNode(expression), &substitution);
  return !substitution.met_bucket && !contain_leaked_vars(over_keys);
}

Plan* PlanStates(const ViewMatch& match, const List* filters, const ViewCost& cost) {
  StatesSpec spec = {};
  for (const ViewTerm* term : Each<ViewTerm*>(list_concat_copy(match.keys, match.parts))) {
    spec.columns = lappend(spec.columns, Copy(term->expression));
  }
  spec.columns = list_concat(spec.columns, TimeColumnsOf(match));
  spec.cuts = match.cuts;
  spec.state_table = match.view->state;
  spec.shape = match.shape;
  spec.view_zone = match.view->time_zone;
  spec.needs_zone = match.needs_zone;
  spec.axis = match.axis == nullptr ? nullptr : Copy(match.axis->expression);
  spec.bucket_count = list_length(match.buckets);
  spec.gates = match.gates;
  spec.bounds = match.bounds;
  spec.is_bounded = match.time_filters != NIL;
  if (match.axis != nullptr && match.query->entry->relkind == RELKIND_PARTITIONED_TABLE) {
    spec.partitions = TablesOf(*match.query);
  }
  spec.axis_is_time_key =
      match.axis != nullptr && match.axis->column == match.view->layout.time_key;
  spec.states = ScanStates(match, filters, cost.time_share);
  spec.states->plan_rows = cost.states;
  spec.states->total_cost = cost.scan;
  spec.rest = MakeRestQuery(*match.query, spec.columns, &spec.rest_parameters);
  Plan* plan = MakeStatesNode(spec);
  plan->plan_rows = cost.states;
  plan->total_cost = cost.total;
  return plan;
}

}  // namespace columnar::rewrite
