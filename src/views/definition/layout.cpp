#include "views/definition/layout.h"

#include "pg/nodes.h"
#include "views/aggregates/aggregate_parts.h"
#include "views/catalog/own_functions.h"
#include "views/definition/definition.h"
#include "views/definition/time_axis.h"

namespace columnar::views {
namespace {

// Restates a query's output in terms of a subquery that has the keys and then the parts. Keys and
// parts are added as they are met, so the columns are right only on a second pass.
struct OutputSplitter {
  StateLayout layout;
  List* groups;  // what the query itself groups by
  bool has_grouping_sets;
  List* carried_keys;  // the numbers of the keys that follow from the groups
  bool has_distinct;
  bool has_exact_groups;

  Node* KeyColumn(const void* expression) {
    if (PositionOf(layout.keys, expression) < 0) {
      layout.keys = lappend(layout.keys, Copy(AsNode(expression)));
    }
    return AsNode(MakeColumnLike(1 + PositionOf(layout.keys, expression), expression));
  }

  Aggref* MergedPart(Aggref* part) {
    layout.parts = list_append_unique(layout.parts, part);
    const int column = 1 + list_length(layout.keys) + PositionOf(layout.parts, part);
    return MergePart(part, MakeColumnLike(column, part));
  }
};

// An anonymous row cannot be stored, but its fields can.
Expr* StoreDistinctValue(Expr* value, const Expr* filter, OutputSplitter* splitter) {
  check_stack_depth();
  if (IsA(value, Const)) return value;
  if (!IsA(value, RowExpr) || TypeOf(value) != RECORDOID) {
    return AsExpr(splitter->KeyColumn(filter == nullptr ? value : MakeChoice(filter, value)));
  }
  RowExpr* row = Copy(castNode(RowExpr, value));
  row->args = NIL;
  for (auto* field : Each<Expr*>(castNode(RowExpr, value)->args)) {
    row->args = lappend(row->args, StoreDistinctValue(field, filter, splitter));
  }
  return AsExpr(row);
}

// The values become keys, so that the aggregate can run over them when the view is read.
Node* SplitDistinct(const Aggref* aggregate, OutputSplitter* splitter) {
  splitter->has_distinct = true;
  Aggref* over_keys = Copy(aggregate);
  Expr* filter = aggregate->aggfilter;
  for (auto* argument : Each<TargetEntry*>(over_keys->args)) {
    argument->expr = StoreDistinctValue(argument->expr, filter, splitter);
  }
  if (filter != nullptr) over_keys->aggfilter = AsExpr(splitter->KeyColumn(filter));
  return AsNode(over_keys);
}

Node* SplitIntoParts(const Aggref* aggregate, OutputSplitter* splitter) {
  List* merged = NIL;
  for (auto* part : Each<Aggref*>(SplitAggregate(aggregate))) {
    merged = lappend(merged, splitter->MergedPart(part));
  }
  if (merged != NIL) return AsNode(FinishAggregate(aggregate, merged));
  const char* name = get_func_name(aggregate->aggfnoid);
  if (aggregate->aggkind != AGGKIND_NORMAL) {
    RefuseToMaintain(psprintf("ordered-set aggregate %s()", name),
                     "approx_percentile() can be maintained.");
  }
  RefuseToMaintain(aggregate->aggorder != NIL
                       ? psprintf("aggregate %s() with ORDER BY", name)
                       : psprintf("aggregate %s(), whose results cannot be combined", name));
}

// Whether it uses a value that an expression around it supplies.
bool HasPlaceholderValue(Node* node, void* context) {
  if (node == nullptr) return false;
  if (IsA(node, CaseExpr) && castNode(CaseExpr, node)->arg != nullptr) {
    return HasPlaceholderValue(AsNode(castNode(CaseExpr, node)->arg), context);
  }
  return IsA(node, CaseTestExpr) || WalkExpression(node, HasPlaceholderValue, context);
}

// Whether a value that follows from the groups has to be computed when rows are written.
bool MustBeStored(Node* node, const OutputSplitter& splitter) {
  if (IsA(node, Var)) return true;
  const bool can_be_key = splitter.groups != NIL && !splitter.has_grouping_sets;
  if (IsA(node, SubLink)) {
    if (!can_be_key || contain_aggs_of_level(node, 0)) {
      RefuseToMaintain("a subquery that is evaluated after aggregation",
                       "Apply it when you read the view.");
    }
    return true;
  }
  // A condition is stored with what it guards, which may fail without it.
  const bool is_guard = IsA(node, CaseExpr) || IsA(node, CoalesceExpr) || IsA(node, BoolExpr);
  if (!is_guard && !IsA(node, FuncExpr) && !IsA(node, OpExpr) && !IsA(node, CoerceViaIO))
    return false;
  return can_be_key && !contain_aggs_of_level(node, 0) && !HasPlaceholderValue(node, nullptr) &&
         DependenceOf(node).settings != SettingUse::kNone &&
         OidIsValid(lookup_type_cache(TypeOf(node), TYPECACHE_LT_OPR)->lt_opr);
}

// The value that the first of a group's states has.
Node* FirstValueOf(Node* column) {
  const Oid type = TypeOf(column);
  const Oid array = get_array_type(type);
  const bool is_array = !OidIsValid(array);
  Aggref* values = MakeAggregate(is_array ? F_MIN_ANYARRAY : F_ARRAY_AGG_ANYNONARRAY,
                                 is_array ? type : array, ListOf({column}));
  values->aggcollid = values->inputcollid = exprCollation(column);
  if (is_array) return AsNode(values);
  SubscriptingRef* first = makeNode(SubscriptingRef);
  first->refcontainertype = array;
  first->refelemtype = first->refrestype = type;
  first->reftypmod = -1;
  first->refcollid = values->aggcollid;
  first->refupperindexpr = ListOf({MakeValue(INT4OID, Int32GetDatum(1))});
  first->refexpr = AsExpr(values);
  return coerce_to_target_type(nullptr, AsNode(first), type, type, exprTypmod(column),
                               COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1);
}

Node* SplitOutput(Node* node, void* context) {
  if (node == nullptr) return nullptr;
  auto* splitter = static_cast<OutputSplitter*>(context);
  if (PositionOf(splitter->groups, node) >= 0) return splitter->KeyColumn(node);
  if (IsA(node, Aggref)) {
    const Aggref* aggregate = castNode(Aggref, node);
    return aggregate->aggdistinct != NIL ? SplitDistinct(aggregate, splitter)
                                         : SplitIntoParts(aggregate, splitter);
  }
  if (MustBeStored(node, *splitter)) {
    Node* column = splitter->KeyColumn(node);
    // Grouping by it would tell 1.5 from 1.50. Such a view has no states of deleted rows.
    if (!splitter->has_exact_groups && !IsA(node, Var)) return FirstValueOf(column);
    splitter->carried_keys =
        list_append_unique_int(splitter->carried_keys, castNode(Var, column)->varattno - 1);
    return column;
  }
  return MutateExpression(node, SplitOutput, context);
}

OutputSplitter StartSplitting(Query* definition, const StateLayout& layout) {
  OutputSplitter splitter{};
  splitter.layout = layout;
  splitter.groups = get_sortgrouplist_exprs(definition->groupClause, definition->targetList);
  splitter.has_grouping_sets = definition->groupingSets != NIL;
  splitter.has_exact_groups = HasExactGroups(definition);
  return splitter;
}

Node* HasRows(Expr* counts) {
  return AsNode(MakeComparison(AsExpr(MergePart(MakeRowCount(), counts)), BTGreaterStrategyNumber,
                               Int64GetDatum(0)));
}

Query* ReadUngrouped(const ContinuousView& view, Query* states) {
  // Over a subquery, so that PostgreSQL does not pass writes to the view on to the states.
  Query* query = SelectFromQuery(states);
  query->targetList = Copy(view.query->targetList);
  for (auto* output : Each<TargetEntry*>(query->targetList)) {
    output->expr = MakeColumnLike(output->resno, output->expr);
  }
  query->sortClause = Copy(view.query->sortClause);
  return query;
}

}  // namespace

StateLayout BuildLayout(Query* definition, bool has_target, int time_key) {
  StateLayout layout{};
  layout.parts = ListOf({MakeRowCount()});
  layout.groups =
      !has_target && (definition->hasAggs || definition->groupClause != NIL ||
                      definition->groupingSets != NIL || definition->havingQual != nullptr);
  if (layout.groups) {
    OutputSplitter splitter = StartSplitting(definition, layout);
    for (auto* group : Each<Expr*>(splitter.groups)) splitter.KeyColumn(group);
    SplitOutput(AsNode(definition->targetList), &splitter);
    SplitOutput(definition->havingQual, &splitter);
    layout = splitter.layout;
  } else {
    layout.keys = get_tlist_exprs(definition->targetList, !has_target);
  }
  const List* candidates = has_target ? NIL : TimeKeyCandidates(layout, definition);
  layout.time_key = candidates == NIL ? -1 : linitial_int(candidates);
  if (list_member_int(candidates, time_key)) layout.time_key = time_key;
  return layout;
}

List* GroupKeysOf(const StateLayout& layout, const Query* definition) {
  return layout.groups ? get_sortgrouplist_exprs(definition->groupClause, definition->targetList)
                       : layout.keys;
}

List* TimeKeyCandidates(const StateLayout& layout, const Query* definition) {
  const List* groups = GroupKeysOf(layout, definition);
  List* candidates = NIL;
  for (int i = 0; i < list_length(layout.keys); ++i) {
    Expr* key = AsExpr(list_nth(layout.keys, i));
    if (list_member(groups, key) && CanBeTimeKey(key)) {
      candidates = lappend_int(candidates, i);
    }
  }
  return candidates;
}

bool HasExactGroups(const Query* definition) {
  for (auto* clause : Each<SortGroupClause*>(definition->groupClause)) {
    Expr* group = AsExpr(get_sortgroupclause_expr(clause, definition->targetList));
    // ORDER BY ... USING lends GROUP BY its equality.
    if (clause->eqop != MakeGroupClause(group)->eqop ||
        (!CanBeTimeKey(group) && !EqualMeansIdentical(group))) {
      return false;
    }
  }
  return true;
}

Query* StatesQuery(const ContinuousView& view) {
  Query* query = Copy(view.query);
  List* outputs = query->targetList;
  query->targetList = NIL;
  query->sortClause = NIL;
  if (view.layout.groups) {
    query->groupClause = NIL;
    query->groupingSets = NIL;
    query->distinctClause = NIL;
    query->havingQual = nullptr;
    query->hasAggs = true;
    for (auto* key : Each<Expr*>(view.layout.keys)) AddGrouping(query, AddOutput(query, key));
    for (auto* part : Each<Expr*>(view.layout.parts)) AddOutput(query, part);
    return query;
  }
  // Each row of the result counts once. Columns that only a clause needs come last.
  const int key_count = list_length(view.layout.keys);
  Expr* one = MakeValue(INT8OID, Int64GetDatum(1));
  query->targetList = list_insert_nth(outputs, key_count, makeTargetEntry(one, 0, nullptr, false));
  AttrNumber column = 0;
  for (auto* output : Each<TargetEntry*>(query->targetList)) {
    output->resjunk = column > key_count;
    output->resno = ++column;
  }
  return query;
}

Query* ReadingQuery(const ContinuousView& view) {
  Query* states = SelectStates(view, true, ACL_SELECT);
  if (!view.layout.groups) return ReadUngrouped(view, states);

  Query* definition = Copy(view.query);
  OutputSplitter splitter = StartSplitting(definition, view.layout);
  Query* query = SelectFromQuery(states);
  query->targetList = castNode(List, SplitOutput(AsNode(definition->targetList), &splitter));
  query->havingQual = SplitOutput(definition->havingQual, &splitter);
  query->groupClause = definition->groupClause;
  query->groupingSets = definition->groupingSets;
  query->groupDistinct = definition->groupDistinct;
  query->distinctClause = definition->distinctClause;
  query->sortClause = definition->sortClause;
  for (const int key : Each<int>(splitter.carried_keys)) {
    TargetEntry* output =
        AddOutput(query, MakeColumnLike(1 + key, list_nth(view.layout.keys, key)));
    output->resjunk = true;
    AddGrouping(query, output);
    if (splitter.has_grouping_sets) {
      List* columns = lappend_int(NIL, static_cast<int>(output->ressortgroupref));
      query->groupingSets =
          lappend(query->groupingSets, makeGroupingSet(GROUPING_SET_SIMPLE, columns, -1));
    }
  }

  // A group whose rows were all deleted still has states, which add up to no rows.
  const int count_column = list_length(view.layout.keys);
  Expr* counts = list_nth_node(TargetEntry, states->targetList, count_column)->expr;
  if (splitter.has_distinct || splitter.has_grouping_sets) {
    MergeStates(view.layout, states);
    states->havingQual = HasRows(counts);
  } else if (query->groupClause != NIL) {
    query->havingQual =
        make_and_qual(HasRows(MakeColumnLike(1 + count_column, counts)), query->havingQual);
  }
  query->hasAggs = contain_aggs_of_level(AsNode(query->targetList), 0) ||
                   contain_aggs_of_level(query->havingQual, 0);
  return query;
}

Query* SelectStates(const ContinuousView& view, bool with_history, AclMode required) {
  Query* query = SelectFromRelation(view.state, required);
  int index = 0;
  for (auto* expression : Each<Expr*>(StateExpressions(view.layout))) {
    AddOutput(query, MakeColumnLike(view.layout.KeyColumn(index), expression),
              StateColumnName(view.layout, index));
    ++index;
  }
  AddCondition(query, MakeCall(OidOf(OwnFunction::kReadStates),
                               {makeVar(1, StateLayout::kKindColumn, INT2OID, -1, InvalidOid, 0),
                                makeBoolConst(with_history, false)}));
  return query;
}

void MergeStates(const StateLayout& layout, Query* query) {
  const int key_count = list_length(layout.keys);
  for (auto* output : Each<TargetEntry*>(query->targetList)) {
    const int part = output->resno - 1 - key_count;
    if (part < 0) {
      AddGrouping(query, output);
    } else {
      output->expr = AsExpr(MergePart(list_nth_node(Aggref, layout.parts, part), output->expr));
    }
  }
  query->hasAggs = true;
}

void OrderByTime(const StateLayout& layout, Query* query) {
  if (!layout.groups || layout.time_key < 0) return;
  query->sortClause = ListOf({Copy(AsNode(list_nth(query->groupClause, layout.time_key)))});
}

List* StateExpressions(const StateLayout& layout) {
  return list_concat_copy(layout.keys, layout.parts);
}

char* StateColumnName(const StateLayout& layout, int index) {
  const int part = index - list_length(layout.keys);
  return part < 0 ? psprintf("key_%d", index + 1) : psprintf("part_%d", part + 1);
}

}  // namespace columnar::views
