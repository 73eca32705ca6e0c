#include "planner/ordering.h"

#include <algorithm>
#include <cstring>

#include "executor/expression_shapes.h"
#include "executor/switches.h"
#include "functions/bucket.h"

namespace columnar {
namespace {

// For a LIMIT that is not known until the plan runs.
constexpr int kUsualLimit = 100;

bool ScansOneRel(const PlannerInfo* root) {
  return bms_membership(root->all_baserels) == BMS_SINGLETON;
}

bool IsConstantOrAbsent(Node* node) { return node == nullptr || IsA(node, Const); }

// Whether nothing between the scan and the LIMIT can drop a row or ask for another.
bool LimitIsCertain(const PlannerInfo* root) {
  const Query* query = root->parse;
  return ScansOneRel(root) && root->limit_tuples > 0 && root->limit_tuples < INT_MAX / 2 &&
         IsConstantOrAbsent(query->limitCount) && IsConstantOrAbsent(query->limitOffset) &&
         query->limitOption != LIMIT_OPTION_WITH_TIES && query->rowMarks == NIL;
}

// PostgreSQL tries each min and max as a subquery with LIMIT 1. With no condition but the one that
// it adds, the engine answers them all at once from the blocks' statistics.
bool IsExtremeOfWholeTable(const PlannerInfo* root) {
  const PlannerInfo* parent = root->parent_root;
  return IsEngineOn() && parent != nullptr && parent->parse->hasAggs &&
         parent->parse->jointree->quals == nullptr && root->limit_tuples == 1 &&
         root->parse->targetList != NIL &&
         linitial_node(TargetEntry, root->parse->targetList)->resname != nullptr &&
         strcmp(linitial_node(TargetEntry, root->parse->targetList)->resname, "agg_target") == 0;
}

Expr* KeyOf(PlannerInfo* root, SortGroupClause* clause) {
  return AsExpr(get_sortgroupclause_expr(clause, root->processed_tlist));
}

// Restates the plan's keys for the table, and says whether the scan can compute and rank them.
bool AdoptKeys(const ScannedTable& table, ScanPlan& plan) {
  if (plan.sort_keys == NIL || !table.quals_run_on_batches ||
      !bms_is_empty(table.rel->lateral_relids)) {
    return false;
  }
  const List* originals = list_concat_copy(plan.sort_keys, plan.group_keys);
  plan.sort_keys = TranslateForTable(table, plan.sort_keys);
  plan.group_keys = TranslateForTable(table, plan.group_keys);
  List* keys = list_concat_copy(plan.sort_keys, plan.group_keys);
  for (int place = 0; place < list_length(keys); ++place) {
    // A member of a UNION ALL may have another collation than the whole.
    if (exprCollation(AsNode(ExprAt(keys, place))) !=
        exprCollation(AsNode(ExprAt(originals, place))))
      return false;
  }
  return CanRunOnBatches(AsExpr(keys)) &&
         bms_is_subset(pull_varnos(table.root, AsNode(keys)), table.rel->relids) &&
         RanksByFirstKey(plan);
}

bool FindDistinctOnOrder(PlannerInfo* root, ScanPlan& plan) {
  const Query* query = root->parse;
  plan.group_keys = get_sortgrouplist_exprs(query->distinctClause, root->processed_tlist);
  for (int place = 0; place < list_length(query->sortClause); ++place) {
    SortGroupClause* clause = list_nth_node(SortGroupClause, query->sortClause, place);
    if (get_sortgroupref_clause_noerr(clause->tleSortGroupRef, query->distinctClause)) continue;
    plan.sort_keys = lappend(NIL, KeyOf(root, clause));
    plan.sort_clauses = lappend(NIL, clause);
    return true;
  }
  return false;
}

// If the aggregate's result comes from the rows that sort first by one of its arguments: that
// argument, and the operator.
Expr* DecidingArgument(const Aggref* aggregate, Oid* sort_operator) {
  if (aggregate->aggfilter != nullptr || aggregate->args == NIL) return nullptr;
  HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate->aggfnoid));
  const auto* form = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(tuple));
  const Oid transition = form->aggtransfn;
  *sort_operator = form->aggsortop;
  ReleaseSysCache(tuple);
  Expr* argument = llast_node(TargetEntry, aggregate->args)->expr;
  if (OidIsValid(*sort_operator)) return argument;

  if (get_func_namespace(transition) != get_namespace_oid("columnar", true)) return nullptr;
  const char* name = get_func_name(transition);
  const bool is_last = strcmp(name, "last_add") == 0;
  if (!is_last && strcmp(name, "first_add") != 0) return nullptr;
  const TypeCacheEntry* time =
      lookup_type_cache(exprType(AsNode(argument)), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
  *sort_operator = is_last ? time->gt_opr : time->lt_opr;
  return argument;
}

bool FindAggregateOrder(PlannerInfo* root, ScanPlan& plan) {
  const Query* query = root->parse;
  List* parts =
      pull_var_clause(AsNode(lappend(list_copy(root->processed_tlist), query->havingQual)),
                      PVC_INCLUDE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS | PVC_INCLUDE_PLACEHOLDERS);
  SortGroupClause* order = makeNode(SortGroupClause);
  Expr* key = nullptr;
  bool takes_other_column = false;
  for (int place = 0; place < list_length(parts); ++place) {
    if (!IsA(ExprAt(parts, place), Aggref)) continue;
    const Aggref* aggregate = list_nth_node(Aggref, parts, place);
    Oid sort_operator = InvalidOid;
    Expr* argument = DecidingArgument(aggregate, &sort_operator);
    if (argument == nullptr || (key && (!equal(key, argument) || sort_operator != order->sortop))) {
      return false;
    }
    key = argument;
    order->sortop = sort_operator;
    takes_other_column |= list_length(aggregate->args) > 1;
  }
  plan.group_keys = get_sortgrouplist_exprs(query->groupClause, root->processed_tlist);
  plan.sort_keys = lappend(NIL, key);
  plan.sort_clauses = lappend(NIL, order);
  // min and max alone are quicker as aggregates in the scan.
  return takes_other_column;
}

}  // namespace

int ExpectedRows(const PlannerInfo* root) {
  const Query* query = root->parse;
  if (query->hasAggs || query->groupClause || query->groupingSets || query->distinctClause ||
      query->hasWindowFuncs) {
    return 0;
  }
  const double rows = root->limit_tuples > 0      ? root->limit_tuples
                      : root->tuple_fraction >= 1 ? root->tuple_fraction
                      : query->limitCount         ? kUsualLimit
                                                  : 0;
  return static_cast<int>(std::min<double>(rows, INT_MAX));
}

std::optional<ScanRequest> RequestOrderedScan(const ScannedTable& table) {
  PlannerInfo* root = table.root;
  ScanRequest request;
  ScanPlan& plan = request.plan;
  plan.mode = ScanMode::kOrdered;
  plan.expected_rows = ExpectedRows(root);
  if (plan.expected_rows == 0 || root->sort_pathkeys == NIL || IsExtremeOfWholeTable(root))
    return std::nullopt;
  plan.never_more = LimitIsCertain(root);
  request.pathkeys = root->sort_pathkeys;
  for (int place = 0; place < list_length(root->parse->sortClause); ++place) {
    SortGroupClause* clause = list_nth_node(SortGroupClause, root->parse->sortClause, place);
    Expr* key = KeyOf(root, clause);
    // An expression could fail for a row that a join would remove.
    if (!CanRunOnBatches(key) || (!ScansOneRel(root) && !IsA(WithoutRelabel(key), Var))) {
      return std::nullopt;
    }
    const bool is_constant =
        make_pathkeys_for_sortclauses(root, lappend(NIL, clause), root->processed_tlist) == NIL;
    if (is_constant) continue;
    plan.sort_keys = lappend(plan.sort_keys, key);
    plan.sort_clauses = lappend(plan.sort_clauses, clause);
  }
  if (!AdoptKeys(table, plan)) return std::nullopt;
  // Zone maps say little of other keys, and the engine's threads then find the first rows sooner.
  const AttrNumber column = ColumnOfTable(table, ExprAt(plan.sort_keys, 0));
  Bucket bucket;
  const bool has_zones =
      column > 0 ? column == table.leading_column || get_typbyval(TypeOf(ExprAt(plan.sort_keys, 0)))
                 : IsJsonAccess(ExprAt(plan.sort_keys, 0)) ||
                       RecognizeBucket(ExprAt(plan.sort_keys, 0), &bucket);
  return has_zones || !IsEngineOn() ? std::optional(request) : std::nullopt;
}

std::optional<ScanRequest> RequestLatestScan(const ScannedTable& table) {
  PlannerInfo* root = table.root;
  const Query* query = root->parse;
  if (!ScansOneRel(root) || query->groupingSets != NIL) return std::nullopt;
  ScanRequest request;
  request.plan.mode = ScanMode::kLatest;
  const bool only_distinct_on = query->hasDistinctOn && query->groupClause == NIL &&
                                !root->hasHavingQual && !query->hasWindowFuncs &&
                                !query->hasTargetSRFs;
  const bool found = query->hasAggs ? FindAggregateOrder(root, request.plan)
                                    : only_distinct_on && FindDistinctOnOrder(root, request.plan);
  return found && AdoptKeys(table, request.plan) ? std::optional(request) : std::nullopt;
}

}  // namespace columnar
