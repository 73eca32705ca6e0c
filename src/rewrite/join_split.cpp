#include "rewrite/join_split.h"

#include "pg/hooks.h"
#include "pg/nodes.h"
#include "rewrite/derived_parts.h"
#include "rewrite/function_rights.h"
#include "rewrite/query_buckets.h"
#include "rewrite/view_choice.h"
#include "rewrite/view_match.h"
#include "rewrite/view_plan.h"
#include "views/aggregates/aggregate_parts.h"
#include "views/catalog/view_catalog.h"
#include "views/read/live_states.h"

namespace columnar::rewrite {
namespace {

// The first table with views of which each row of the join has exactly one row, or 0.
int FindViewedTable(const Query* query, const void* item) {
  check_stack_depth();
  Node* node = AsNode(item);
  if (IsA(node, RangeTblRef)) {
    const int index = castNode(RangeTblRef, node)->rtindex;
    const RangeTblEntry* entry = rt_fetch(index, query->rtable);
    if (entry->rtekind != RTE_RELATION || entry->securityQuals != NIL ||
        entry->tablesample != nullptr)
      return 0;
    for (const ContinuousView* view : Each<ContinuousView*>(ViewsOnTable(entry->relid))) {
      if (WhyNeverRewritable(*view) == nullptr) return index;
    }
    return 0;
  }
  const JoinExpr* join = IsA(node, JoinExpr) ? castNode(JoinExpr, node) : nullptr;
  const List* sides = join == nullptr ? castNode(FromExpr, node)->fromlist : NIL;
  if (join != nullptr && join->jointype == JOIN_INNER) sides = ListOf({join->larg, join->rarg});
  if (join != nullptr && join->jointype == JOIN_LEFT) sides = ListOf({join->larg});
  if (join != nullptr && join->jointype == JOIN_RIGHT) sides = ListOf({join->rarg});
  for (const Node* side : Each<Node*>(sides)) {
    if (const int index = FindViewedTable(query, side)) return index;
  }
  return 0;
}

// Whether a column of the query is used where it cannot be replaced, or one of another query is.
bool HasDistantColumns(const Query* query) {
  for (const RangeTblEntry* entry : Each<RangeTblEntry*>(query->rtable)) {
    if (entry->lateral) return true;
  }
  return AnyNode(ListOf({query->targetList, query->havingQual, query->jointree}), [](Node* node) {
    return (IsA(node, Var) && castNode(Var, node)->varlevelsup > 0) ||
           (IsA(node, Aggref) && castNode(Aggref, node)->agglevelsup > 0) ||
           IsA(node, GroupingFunc) ||
           (IsA(node, SubLink) && contain_vars_of_level(castNode(SubLink, node)->subselect, 1));
  });
}

// The range table entry to group first, or 0.
[[gnu::hot]] int TableToGroupFirst(const Query* query) {
  if ((!query->hasAggs && query->groupClause == NIL) || query->groupingSets != NIL) return 0;
  const List* items = query->jointree->fromlist;
  const bool is_join =
      list_length(items) > 1 || (items != NIL && IsA(linitial(items), JoinExpr)) ||
      (query->hasSubLinks && AnyNode(query->jointree->quals, [](Node* node) {
         return IsA(node, SubLink) && castNode(SubLink, node)->subLinkType == ANY_SUBLINK;
       }));
  const int index = is_join ? FindViewedTable(query, query->jointree) : 0;
  // What is volatile must run for each row.
  return index != 0 && !HasDistantColumns(query) && !contain_volatile_functions(AsNode(query))
             ? index
             : 0;
}

class JoinSplitter {
 public:
  JoinSplitter(Query* query, int index)
      : query_(query), index_(index), entry_(rt_fetch(index, query->rtable)) {}

  // Changes the query, and leaves it unusable if it returns false.
  bool Split() {
    pg::WriteOutAliases(query_);
    grouped_ = SelectFromQuery(makeNode(Query));
    grouped_->hasAggs = true;
    pg::MoveTableEntry(query_, entry_, grouped_);
    // The table's columns keep their numbers, and those that are not used are NULL.
    for (int i = 0; i < list_length(entry_->eref->colnames); ++i)
      AddOutput(grouped_, makeBoolConst(false, true));
    MoveConditions();
    query_->jointree = castNode(FromExpr, Restate(query_->jointree));
    query_->targetList = castNode(List, Restate(query_->targetList));
    query_->havingQual = Restate(query_->havingQual);
    // Without keys the subquery would make a row of no rows.
    if (!is_possible_ || grouped_->groupClause == NIL) return false;
    Alias* names = Copy(entry_->eref);
    while (list_length(names->colnames) < list_length(grouped_->targetList)) {
      names->colnames = lappend(names->colnames,
                                makeString(psprintf("grouped_%d", list_length(names->colnames))));
    }
    *entry_ = *MakeSubqueryEntry(grouped_, names);
    return true;
  }

 private:
  bool UsesOnlyTable(const void* expression) const {
    return !AnyNode(expression, [&](Node* node) {
      return (IsA(node, Var) && castNode(Var, node)->varno != index_) || IsA(node, SubLink);
    });
  }

  Node* InSubquery(const void* expression) const {
    Node* copy = Copy(AsNode(expression));
    ChangeVarNodes(copy, index_, 1, 0);
    return copy;
  }

  void MoveConditions() {
    List* kept = NIL;
    for (Node* condition : Each<Node*>(make_ands_implicit(AsExpr(query_->jointree->quals)))) {
      if (UsesOnlyTable(condition)) {
        AddCondition(grouped_, InSubquery(condition));
      } else {
        kept = lappend(kept, condition);
      }
    }
    query_->jointree->quals = MakeConjunction(kept);
  }

  Expr* ColumnFor(const void* expression, bool is_key) {
    Expr* value = AsExpr(InSubquery(expression));
    TargetEntry* output = tlist_member(value, grouped_->targetList);
    if (output == nullptr) {
      output = IsA(value, Var)
                   ? get_tle_by_resno(grouped_->targetList, castNode(Var, value)->varattno)
                   : AddOutput(grouped_, value);
      output->expr = value;
      if (is_key) AddGrouping(grouped_, output);
    }
    return AsExpr(makeVarFromTargetEntry(index_, output));
  }

  // It will also see the rows that the join leaves out, and must not fail on them.
  bool IsHarmless(const Aggref* part) const {
    for (const ContinuousView* view : Each<ContinuousView*>(ViewsOnTable(entry_->relid))) {
      if (view->query->jointree->quals == nullptr &&
          list_member(view->layout.parts, InSubquery(part)))
        return true;
    }
    for (const TargetEntry* argument : Each<TargetEntry*>(part->args)) {
      Expr* value = argument->expr;
      while (Expr* operand = Unscaled(value)) value = operand;
      if (contain_leaked_vars(AsNode(value))) return false;
    }
    return !contain_leaked_vars(AsNode(part->aggfilter));
  }

  // Null if it has to be computed over the keys.
  Expr* RestateAggregate(const Aggref* aggregate) {
    Aggref* own = Copy(aggregate);
    Expr* late_filter = UsesOnlyTable(own->aggfilter) ? nullptr : own->aggfilter;
    if (late_filter != nullptr) own->aggfilter = nullptr;
    const List* parts = UsesOnlyTable(own->args) ? SplitAggregate(own) : NIL;
    if (parts == NIL) {
      is_possible_ &= IgnoresDuplicates(aggregate);
      return nullptr;
    }
    List* merged = NIL;
    for (const Aggref* part : Each<Aggref*>(parts)) {
      is_possible_ &= IsHarmless(part);
      Aggref* merge = MergePart(part, ColumnFor(part, false));
      merge->aggfilter = AsExpr(Restate(late_filter));
      merged = lappend(merged, merge);
    }
    Expr* result = FinishAggregate(own, merged);
    // The query needs its own rights, and no others.
    is_possible_ &= !OidIsValid(FindForbidden(FunctionsIn(ListOf({result, own, parts}))));
    return result;
  }

  Node* Restate(const void* expression) {
    return ReplaceNodes(expression, [&](Node* node) -> Expr* {
      if (IsA(node, Aggref)) return RestateAggregate(castNode(Aggref, node));
      if (IsA(node, Var) && castNode(Var, node)->varno == index_) {
        const bool can_be_key =
            castNode(Var, node)->varattno > 0 && EqualMeansIdentical(AsExpr(node));
        is_possible_ &= can_be_key;
        return can_be_key ? ColumnFor(node, true) : nullptr;
      }
      if ((!IsA(node, FuncExpr) && !IsA(node, OpExpr)) || !contain_var_clause(node) ||
          !UsesOnlyTable(node))
        return nullptr;
      Bucket bucket;
      const bool is_bucket =
          RecognizeQueryBucket(AsExpr(eval_const_expressions(nullptr, node)), &bucket) &&
          IsA(bucket.source, Var);
      return is_bucket ? ColumnFor(node, true) : nullptr;
    });
  }

  Query* query_;
  int index_;
  RangeTblEntry* entry_;
  Query* grouped_ = nullptr;
  bool is_possible_ = true;
};

// Calls `visit` for the query and those in its FROM and WITH clauses, the inner ones first.
template <typename Visit>
[[gnu::hot]] void ForEachLevel(Query* query, Visit& visit) {
  check_stack_depth();
  for (const RangeTblEntry* entry : Each<RangeTblEntry*>(query->rtable)) {
    if (entry->rtekind == RTE_SUBQUERY) ForEachLevel(entry->subquery, visit);
  }
  for (const CommonTableExpr* table : Each<CommonTableExpr*>(query->cteList))
    ForEachLevel(castNode(Query, table->ctequery), visit);
  visit(query);
}

// Null unless views answer all that was split.
PlannedStmt* PlanSplitJoins(const pg::PlannerCall& call) {
  pg::PlannerCall split = call;
  split.query = Copy(call.query);
  uint64_t split_count = 0;
  const auto try_to_split = [&](Query* level) {
    const int index = TableToGroupFirst(level);
    Query* copy = index != 0 ? Copy(level) : nullptr;
    if (copy == nullptr || !JoinSplitter(copy, index).Split()) return;
    *level = *copy;
    ++split_count;
  };
  ForEachLevel(split.query, try_to_split);
  if (split_count == 0) return nullptr;
  const uint64_t count_before = view_plan_count;
  PlannedStmt* plan = split.Run();
  return view_plan_count - count_before >= split_count ? plan : nullptr;
}

[[gnu::hot]] PlannedStmt* PlanWithJoinSplit(const pg::PlannerCall& call) {
  bool may_split = false;
  const auto look = [&](Query* level) { may_split |= TableToGroupFirst(level) != 0; };
  if (enable_view_rewrite && !IsReadingViewSource()) ForEachLevel(call.query, look);
  PlannedStmt* plan = may_split ? PlanSplitJoins(call) : nullptr;
  return plan != nullptr ? plan : call.Run();
}

}  // namespace

void InitJoinSplit() { pg::AroundPlanner(pg::Phase::kViews, PlanWithJoinSplit); }

}  // namespace columnar::rewrite
