// INTERSECT and EXCEPT, as a grouping of the rows of both sides, each marked with its side.

#include "executor/engine/columns.h"
#include "pg/compat_set_operations.h"
#include "planner/engine/conversion.h"

namespace columnar {
namespace {

// Whether the least or the greatest mark of a group is that of a side.
Expr* HasMark(Oid extreme, Var* mark, int side) {
  return MakeComparison(AsExpr(MakeAggregate(extreme, INT4OID, ListOf({mark}))),
                        BTEqualStrategyNumber, Int32GetDatum(side));
}

}  // namespace

Conversion ConvertSetOperation(Plan* plan, const PlanPlace& place) {
  const SetOp* node = castNode(SetOp, plan);
  if (node->cmd != SETOPCMD_INTERSECT && node->cmd != SETOPCMD_EXCEPT)
    return {.obstacle = "it keeps duplicates"};
  Agg* grouping = AsGroupingOfBothSides(node);
  Var* mark = ColumnVariable(PlaceOfSideMark(node) - 1, INT4OID);
  grouping->plan.qual = node->cmd == SETOPCMD_EXCEPT
                            ? ListOf({HasMark(F_MAX_INT4, mark, 0)})
                            : ListOf({HasMark(F_MIN_INT4, mark, 0), HasMark(F_MAX_INT4, mark, 1)});
  return ConvertGrouping(&grouping->plan, place);
}

}  // namespace columnar
