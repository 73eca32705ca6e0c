#include "planner/distinct_aggregates.h"

#include "executor/expression_shapes.h"
#include "executor/restatement_node.h"
#include "planner/condition_order.h"

namespace columnar {
namespace {

bool AddArgumentsAsKeys(const Aggref* aggregate, PathTarget* target) {
  const List* arguments = get_tlist_exprs(aggregate->args, true);
  for (int place = 0; place < list_length(arguments); ++place) {
    Expr* argument = ExprAt(arguments, place);
    if (!CanRunOnBatches(argument)) return false;
    if (!DependsOnRow(argument)) continue;
    // It will be computed for the rows that FILTER rejects too.
    const bool may_fail = !IsA(WithoutRelabel(argument), Var) && !IsJsonAccess(argument);
    if (aggregate->aggfilter != nullptr && may_fail) return false;
    add_new_column_to_pathtarget(target, argument);
  }
  if (aggregate->aggfilter != nullptr) add_new_column_to_pathtarget(target, aggregate->aggfilter);
  return true;
}

// Applies the aggregate to its own partial states, which it adds to `target`.
Aggref* OverPartialStates(const Aggref* aggregate, PathTarget* target) {
  auto* partial = static_cast<Aggref*>(copyObjectImpl(aggregate));
  mark_partial_aggref(partial, AGGSPLIT_INITIAL_SERIAL);
  add_column_to_pathtarget(target, &partial->xpr, 0);
  auto* outer = static_cast<Aggref*>(copyObjectImpl(aggregate));
  outer->args = lappend(NIL, makeTargetEntry(&partial->xpr, 1, nullptr, false));
  outer->aggargtypes = lappend_oid(NIL, partial->aggtype);
  outer->aggfilter = nullptr;
  outer->aggstar = false;
  return outer;
}

Expr* SumOfPartialStates(const Aggref* aggregate, PathTarget* target) {
  Aggref* sum = OverPartialStates(aggregate, target);
  sum->aggfnoid = F_SUM_INT8;
  sum->aggtype = NUMERICOID;
  sum->aggtranstype = INTERNALOID;
  return AsExpr(makeFuncExpr(F_INT8_NUMERIC, INT8OID, lappend(NIL, sum), InvalidOid, InvalidOid,
                             COERCE_EXPLICIT_CAST));
}

Expr* OrZero(Expr* count) {
  CoalesceExpr* either = makeNode(CoalesceExpr);
  either->coalescetype = INT8OID;
  either->args = lappend(lappend(NIL, count), makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
                                                        Int64GetDatum(0), false, FLOAT8PASSBYVAL));
  either->location = -1;
  return &either->xpr;
}

bool IsBuiltInExtreme(const Aggref* aggregate) {
  HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate->aggfnoid));
  const Oid order = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(tuple))->aggsortop;
  ReleaseSysCache(tuple);
  return OidIsValid(order) && aggregate->aggfnoid < FirstGenbkiObjectId;
}

Plan* PlanRestatement(PlannerInfo* /*root*/, RelOptInfo* /*rel*/, CustomPath* path, List* targets,
                      List* /*clauses*/, List* children) {
  CustomScan* node = makeNode(CustomScan);
  node->scan.plan.targetlist = targets;
  node->scan.plan.qual = static_cast<List*>(lsecond(path->custom_private));
  node->scan.plan.lefttree = static_cast<Plan*>(linitial(children));
  const List* originals = static_cast<List*>(linitial(path->custom_private));
  for (int place = 0; place < list_length(originals); ++place) {
    node->custom_scan_tlist =
        lappend(node->custom_scan_tlist,
                makeTargetEntry(ExprAt(originals, place), static_cast<AttrNumber>(place + 1),
                                nullptr, false));
  }
  node->flags = path->flags;
  node->methods = &kRestatementMethods;
  return &node->scan.plan;
}

constexpr CustomPathMethods kRestatementPathMethods = {"ColumnarResult", PlanRestatement, nullptr};

}  // namespace

Expr* RestateOverGroups(Aggref* aggregate, PathTarget* target) {
  if (aggregate->aggdistinct != NIL) {
    return AddArgumentsAsKeys(aggregate, target) ? &aggregate->xpr : nullptr;
  }
  if (aggregate->aggorder != NIL) return nullptr;
  switch (aggregate->aggfnoid) {
    case F_COUNT_:
    case F_COUNT_ANY:
      return OrZero(SumOfPartialStates(aggregate, target));
    case F_SUM_INT2:
    case F_SUM_INT4:
      return SumOfPartialStates(aggregate, target);
    case F_SUM_FLOAT4:
    case F_SUM_FLOAT8:
      return &OverPartialStates(aggregate, target)->xpr;
    default:
      return IsBuiltInExtreme(aggregate) ? &OverPartialStates(aggregate, target)->xpr : nullptr;
  }
}

Path* MakeRestatementPath(PlannerInfo* root, RelOptInfo* rel, Path* path, List* originals,
                          List* having) {
  CustomPath* custom = makeNode(CustomPath);
  custom->flags = CUSTOMPATH_SUPPORT_PROJECTION;
  custom->custom_paths = lappend(NIL, path);
  custom->custom_private = lappend(lappend(NIL, originals), InEvaluationOrder(root, having));
  custom->methods = &kRestatementPathMethods;
  custom->path = *path;
  custom->path.type = T_CustomPath;
  custom->path.pathtype = T_CustomScan;
  custom->path.pathtarget = rel->reltarget;
  custom->path.total_cost += (cpu_tuple_cost + rel->reltarget->cost.per_tuple) * path->rows;
  custom->path.rows =
      clamp_row_est(path->rows * clauselist_selectivity(root, having, 0, JOIN_INNER, nullptr));
  return &custom->path;
}

}  // namespace columnar
