// Expressions here are written over the table, as the query's are. PostgreSQL later replaces each
// one that the node below computes, such as a key or a part, with a reference to that column.

#include "rewrite/merge_plan.h"

#include <algorithm>

#include "pg/nodes.h"
#include "rewrite/derived_parts.h"
#include "rewrite/function_rights.h"
#include "rewrite/states_plan.h"
#include "views/aggregates/aggregate_parts.h"

namespace columnar::rewrite {
namespace {

struct Grouping {
  List* expressions = NIL;
  List* clauses = NIL;  // SortGroupClause
  double rows = 0;
  bool sorts = false;
};

void InheritEstimates(Plan* plan, const Plan* input, double rows) {
  plan->startup_cost = plan->total_cost = input->total_cost;
  plan->plan_rows = rows;
}

Plan* SortForGrouping(Plan* input, const Grouping& grouping, const AttrNumber* columns) {
  List* clauses = Copy(grouping.clauses);
  const auto entry = [&](int i) { return get_tle_by_resno(input->targetlist, columns[i]); };
  for (int i = 0; i < list_length(clauses); ++i) {
    entry(i)->ressortgroupref = columns[i];
    list_nth_node(SortGroupClause, clauses, i)->tleSortGroupRef = columns[i];
  }
  Plan* sort = &make_sort_from_sortclauses(clauses, input)->plan;
  for (int i = 0; i < list_length(clauses); ++i) entry(i)->ressortgroupref = 0;
  InheritEstimates(sort, input, input->plan_rows);
  return sort;
}

Plan* MakeAggregation(const PlannerInfo* root, Plan* input, const Grouping& grouping, List* outputs,
                      List* conditions) {
  // Each node numbers its aggregates from zero.
  PlannerInfo numbering = *root;
  numbering.agginfos = numbering.aggtransinfos = NIL;
  numbering.numOrderedAggs = 0;
  preprocess_aggrefs(&numbering, AsNode(list_concat_copy(outputs, conditions)));

  const int count = list_length(grouping.expressions);
  auto* columns = static_cast<AttrNumber*>(palloc(count * sizeof(AttrNumber)));
  auto* collations = static_cast<Oid*>(palloc(count * sizeof(Oid)));
  for (int i = 0; i < count; ++i) {
    Expr* expression = AsExpr(list_nth(grouping.expressions, i));
    columns[i] = tlist_member(expression, input->targetlist)->resno;
    collations[i] = exprCollation(AsNode(expression));
  }
  AggStrategy strategy = count == 0 ? AGG_PLAIN : AGG_HASHED;
  if (count > 0 &&
      (grouping.sorts || numbering.numOrderedAggs > 0 || !grouping_is_hashable(grouping.clauses) ||
       (!enable_hashagg && grouping_is_sortable(grouping.clauses)))) {
    strategy = AGG_SORTED;
    input = SortForGrouping(input, grouping, columns);
  }
  Plan* plan = &make_agg(MakeTargetList(outputs), conditions, strategy, AGGSPLIT_SIMPLE, count,
                         columns, extract_grouping_ops(grouping.clauses), collations, NIL, NIL,
                         grouping.rows, 0, input)
                    ->plan;
  InheritEstimates(plan, input, grouping.rows);
  return plan;
}

class MergePlanner {
 public:
  MergePlanner(const ViewMatch& match, Plan* states) : match_(match), input_(states) {
    for (const ViewTerm* part : Each<ViewTerm*>(match.parts)) {
      part_values_ = lappend(part_values_, Copy(part->expression));
    }
    for (const ViewTerm* key : Each<ViewTerm*>(match.keys)) {
      keys_ = lappend(keys_, Copy(key->expression));
    }
    keys_ = list_concat(keys_, TimeColumnsOf(match));
  }

  Plan* Build(List* filters, const ViewCost& cost) {
    const GroupedQuery& query = *match_.query;
    const bool drops_empty_first = filters != NIL || ComputesOnKeys();
    if (drops_empty_first) DropEmptyGroups(filters, cost.groups);

    List* outputs = list_copy(query.groups);
    for (const AggregateRecipe* recipe : Each<AggregateRecipe*>(match_.aggregates)) {
      outputs = lappend(outputs, Finish(*recipe));
    }
    List* conditions = query.groups == NIL || drops_empty_first ? NIL : lappend(NIL, HasRows());
    return MakeAggregation(query.root, input_,
                           {query.groups, query.group_clauses, cost.groups, cost.sorts}, outputs,
                           conditions);
  }

 private:
  // Whether a key goes anywhere but into a comparison or a group.
  bool ComputesOnKeys() const {
    for (const Expr* group : Each<Expr*>(match_.query->groups)) {
      if (!list_member(keys_, group)) return true;
    }
    for (const AggregateRecipe* recipe : Each<AggregateRecipe*>(match_.aggregates)) {
      if (recipe->parts == NIL) return true;
      for (const PartRecipe* part : Each<PartRecipe*>(recipe->parts)) {
        // Even no rows times such a number leaves its scale behind, or a NaN.
        if (part->factor != nullptr && !IsSubtractable(part->part)) return true;
        if (!IsSafeOnAnyState(match_, part->filter) || !IsSafeOnAnyState(match_, part->factor)) {
          return true;
        }
      }
    }
    return false;
  }

  Expr* ValueOf(const ViewTerm* part) const {
    int index = 0;
    while (list_nth(match_.parts, index) != part) ++index;
    return Copy(AsExpr(list_nth(part_values_, index)));
  }

  Expr* Merged(const ViewTerm* part) const {
    return &MergePart(castNode(Aggref, part->expression), ValueOf(part))->xpr;
  }

  Expr* HasRows() const {
    Const* zero = makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(0), false, true);
    const Oid greater = lookup_type_cache(INT8OID, TYPECACHE_GT_OPR)->gt_opr;
    return make_opclause(greater, BOOLOID, false,
                         Merged(static_cast<const ViewTerm*>(linitial(match_.parts))), &zero->xpr,
                         InvalidOid, InvalidOid);
  }

  // A first aggregation by all the keys, after which only those of existing rows are left.
  void DropEmptyGroups(List* filters, double groups) {
    Grouping grouping = {keys_, NIL, std::max(groups, input_->plan_rows / 2)};
    for (const Expr* key : Each<Expr*>(keys_)) {
      grouping.clauses = lappend(grouping.clauses, MakeGroupClause(key));
    }
    List* merged = NIL;
    for (const ViewTerm* part : Each<ViewTerm*>(match_.parts)) {
      merged = lappend(merged, Merged(part));
    }
    List* outputs = list_concat(list_union(keys_, match_.query->groups), merged);
    input_ =
        MakeAggregation(match_.query->root, input_, grouping, outputs, lcons(HasRows(), filters));
    part_values_ = merged;
  }

  Expr* Finish(const AggregateRecipe& recipe) const {
    if (recipe.parts == NIL) return &Copy(recipe.aggregate->call)->xpr;
    List* merged = NIL;
    for (const PartRecipe* part : Each<PartRecipe*>(recipe.parts)) {
      Expr* value = ValueOf(part->stored);
      if (part->factor != nullptr) value = MakeProduct(part->part->aggtype, part->factor, value);
      if (part->conversion != nullptr) {
        value = AsExpr(ReplaceNodes(part->conversion, [&](Node* node) -> Expr* {
          if (!IsA(node, Aggref)) return nullptr;
          const bool is_least = part->least != nullptr && equal(node, part->least->expression);
          return is_least ? ValueOf(part->least) : value;
        }));
      }
      Aggref* merge = MergePart(part->part, value);
      merge->aggfilter = part->filter;
      merged = lappend(merged, merge);
    }
    return FinishAggregate(recipe.aggregate->call, merged);
  }

  const ViewMatch& match_;
  Plan* input_;
  List* keys_ = NIL;         // the input's keys and buckets
  List* part_values_ = NIL;  // the input's column for each of the match's parts
};

}  // namespace

Plan* PlanMerge(const ViewMatch& match, Plan* states, List* filters, const ViewCost& cost) {
  return MergePlanner(match, states).Build(filters, cost);
}

List* MergingFunctions(const ViewMatch& match) {
  List* calls = NIL;
  for (const ViewTerm* part : Each<ViewTerm*>(match.parts)) {
    calls = lappend(calls, MergePart(castNode(Aggref, part->expression), part->expression));
  }
  for (const AggregateRecipe* recipe : Each<AggregateRecipe*>(match.aggregates)) {
    if (recipe->parts == NIL) continue;
    calls = lappend(calls, FinishAggregate(recipe->aggregate->call, recipe->aggregate->parts));
    for (const PartRecipe* part : Each<PartRecipe*>(recipe->parts))
      calls = lappend(calls, part->conversion);
  }
  return FunctionsIn(calls);
}

}  // namespace columnar::rewrite
