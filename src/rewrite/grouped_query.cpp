#include "rewrite/grouped_query.h"

#include "index/binding.h"
#include "index/match_catalog.h"
#include "pg/nodes.h"
#include "planner/condition_order.h"
#include "rewrite/hidden_buckets.h"
#include "rewrite/query_buckets.h"
#include "views/aggregates/aggregate_parts.h"

namespace columnar::rewrite {
namespace {

bool HasMatchPredicate(Node* node, void* context) {
  return node != nullptr &&
         (AsMatchPredicate(node).has_value() || WalkExpression(node, HasMatchPredicate, context));
}

// A copy of `expression`, spelled as a view's would be.
template <typename T>
T* MakeComparable(T* expression, const GroupedQuery& query) {
  Node* copy = RevealBuckets(AsNode(expression));
  if (!HasMatchPredicate(copy, nullptr)) return reinterpret_cast<T*>(copy);

  // A view names its parser. A predicate that still does not means the default one, which is what
  // binding gives it where there is no table to have an index.
  Query* holder = makeNode(Query);
  RangeTblEntry* no_table = makeNode(RangeTblEntry);
  no_table->rtekind = RTE_RESULT;
  for (Index i = 0; i < query.table->relid; ++i) holder->rtable = lappend(holder->rtable, no_table);
  holder->havingQual = copy;
  BindMatchPredicates(holder, /*freeze=*/true);
  return reinterpret_cast<T*>(eval_const_expressions(nullptr, copy));
}

void AddAggregate(Aggref* original, GroupedQuery* query) {
  for (const QueryAggregate* known : Each<QueryAggregate*>(query->aggregates)) {
    if (equal(known->original, original)) return;
  }
  query->aggregates =
      lappend(query->aggregates, PallocCopy(QueryAggregate{original, nullptr, NIL}));
}

// True on meeting a column that is neither grouped nor aggregated, as a primary key allows.
bool CollectAggregates(Node* node, void* context) {
  auto* query = static_cast<GroupedQuery*>(context);
  if (node == nullptr || list_member(query->original_groups, node)) return false;
  if (IsA(node, Aggref)) {
    AddAggregate(castNode(Aggref, node), query);
    return false;
  }
  return IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, GroupingFunc) ||
         WalkExpression(node, CollectAggregates, context);
}

bool CollectBuckets(Node* node, void* context) {
  if (node == nullptr) return false;
  auto* query = static_cast<GroupedQuery*>(context);
  for (const Bucket* known : Each<Bucket*>(query->buckets)) {
    if (equal(known->expression, node)) return false;
  }
  if (Bucket bucket; RecognizeQueryBucket(AsExpr(node), &bucket)) {
    query->buckets = lappend(query->buckets, PallocCopy(bucket));
  }
  return WalkExpression(node, CollectBuckets, context);
}

// These belong to one place in one plan, and cannot be moved to another.
bool IsTiedToPlan(Node* node, void* context) {
  if (node == nullptr) return false;
  return IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) || IsA(node, PlaceHolderVar) ||
         WalkExpression(node, IsTiedToPlan, context);
}

bool HasRowSecurity(Oid table) {
  Relation relation = table_open(table, NoLock);
  const bool secured = relation->rd_rel->relrowsecurity;
  table_close(relation, NoLock);
  return secured;
}

}  // namespace

const char* DescribeGroupedQuery(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* table,
                                 PathTarget* target, GroupedQuery* query) {
  const Query* parse = root->parse;
  *query = {};
  query->root = root;
  query->table = table;
  query->entry = planner_rt_fetch(table->relid, root);
  query->target = target;
  if (query->entry->securityQuals != NIL || HasRowSecurity(query->entry->relid)) {
    return "the table has row-level security";
  }
  // Its leader may have written rows that no state counts yet.
  if (IsParallelWorker()) return "the query runs in a parallel worker";
  if (query->entry->tablesample != nullptr) return "the query samples the table";
  if (IS_DUMMY_REL(table)) return "the query's filter lets no row through";
  if (parse->groupingSets != NIL) return "the query has grouping sets";
  if (stage == UPPERREL_DISTINCT && (parse->hasDistinctOn || parse->hasTargetSRFs)) {
    return "the query has DISTINCT ON, or DISTINCT over a set-returning function";
  }

  query->has_children = query->entry->inh || has_subclass(query->entry->relid);
  query->having = InEvaluationOrder(root, castNode(List, parse->havingQual));
  query->group_clauses = stage == UPPERREL_DISTINCT ? parse->distinctClause : parse->groupClause;
  query->is_ordered =
      parse->sortClause != NIL && list_difference(parse->sortClause, query->group_clauses) == NIL;
  if (query->is_ordered) {
    query->group_clauses =
        list_concat_unique(list_concat_unique(NIL, parse->sortClause), query->group_clauses);
  }
  query->original_groups = get_sortgrouplist_exprs(query->group_clauses, parse->targetList);
  query->groups = MakeComparable(query->original_groups, *query);
  if (CollectAggregates(AsNode(target->exprs), query) ||
      CollectAggregates(parse->havingQual, query)) {
    return "the query returns a column that it does not group by";
  }
  query->restrictions = InEvaluationOrder(root, table->baserestrictinfo);
  for (const RestrictInfo* filter : Each<RestrictInfo*>(query->restrictions)) {
    query->filters = lappend(query->filters, MakeComparable(filter->clause, *query));
  }

  List* per_row = list_concat_copy(query->filters, query->groups);
  for (QueryAggregate* aggregate : Each<QueryAggregate*>(query->aggregates)) {
    aggregate->call = MakeComparable(aggregate->original, *query);
    ForgetAggregatePlanning(aggregate->call);
    per_row = lappend(per_row, aggregate->call);
  }
  if (IsTiedToPlan(AsNode(per_row), nullptr)) return "the query runs a subquery for each row";
  if (contain_volatile_functions(AsNode(per_row))) {
    return "the query calls a volatile function for each row";
  }
  if (parse->hasTargetSRFs && expression_returns_set(AsNode(query->groups))) {
    return "the query groups by a set-returning function";
  }
  pull_varattnos(AsNode(list_copy_tail(per_row, list_length(query->filters))), table->relid,
                 &query->columns);
  CollectBuckets(AsNode(per_row), query);
  for (QueryAggregate* aggregate : Each<QueryAggregate*>(query->aggregates)) {
    aggregate->parts = SplitAggregate(aggregate->call);
  }
  return nullptr;
}

List* TablesOf(const GroupedQuery& query) {
  List* tables = NIL;
  for (int i = 1; i < query.root->simple_rel_array_size; ++i) {
    const RelOptInfo* relation = query.root->simple_rel_array[i];
    if (relation == query.table ||
        (relation != nullptr && bms_equal(relation->top_parent_relids, query.table->relids))) {
      tables = lappend_oid(tables, planner_rt_fetch(i, query.root)->relid);
    }
  }
  return tables;
}

}  // namespace columnar::rewrite
