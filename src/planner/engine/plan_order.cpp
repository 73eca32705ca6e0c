#include "planner/engine/plan_order.h"

#include "executor/expression_shapes.h"
#include "pg/compat_executor.h"

namespace columnar {
namespace {

template <typename SortingNode>
List* OrderOfSort(const SortingNode* node) {
  List* order = NIL;
  for (int i = 0; i < node->numCols; ++i) {
    SortGroupClause* clause = makeNode(SortGroupClause);
    clause->sortop = node->sortOperators[i];
    clause->eqop = get_equality_op_for_ordering_op(clause->sortop, nullptr);
    clause->nulls_first = node->nullsFirst[i];
    order = lappend(order, PallocCopy(SortedColumn{bms_make_singleton(node->sortColIdx[i]), clause,
                                                   node->collations[i]}));
  }
  return order;
}

const Var* ColumnIn(const void* expression) {
  Expr* bare = WithoutRelabel(AsExpr(expression));
  return IsA(bare, Var) ? castNode(Var, bare) : nullptr;
}

// Whether an output is one of the outer input's `places`, or equal to one by an inner merge join's
// clause.
bool IsOutputOf(const Plan* plan, const Var* output, const Bitmapset* places) {
  if (output->varno != INNER_VAR)
    return output->varattno > 0 && bms_is_member(output->varattno, places);
  if (!IsA(plan, MergeJoin) || reinterpret_cast<const Join*>(plan)->jointype != JOIN_INNER)
    return false;
  for (const OpExpr* clause :
       Each<OpExpr*>(reinterpret_cast<const MergeJoin*>(plan)->mergeclauses)) {
    const Var* outer = ColumnIn(linitial(clause->args));
    const Var* inner = ColumnIn(lsecond(clause->args));
    if (outer != nullptr && inner != nullptr && inner->varattno == output->varattno &&
        outer->vartype == inner->vartype && bms_is_member(outer->varattno, places)) {
      return true;
    }
  }
  return false;
}

List* OrderAbove(const Plan* plan, const List* below) {
  List* order = NIL;
  for (const SortedColumn* column : Each<SortedColumn*>(below)) {
    Bitmapset* places = nullptr;
    for (const TargetEntry* target : Each<TargetEntry*>(plan->targetlist)) {
      const Var* output = ColumnIn(target->expr);
      if (output != nullptr && IsOutputOf(plan, output, column->places))
        places = bms_add_member(places, target->resno);
    }
    if (places == nullptr) break;
    order = lappend(order, PallocCopy(SortedColumn{places, column->clause, column->collation}));
  }
  return order;
}

Plan* AsAppend(MergeAppend* merge) {
  Append* append = makeNode(Append);
  append->plan = merge->plan;
  NodeSetTag(append, T_Append);
  append->apprelids = merge->apprelids;
  append->appendplans = merge->mergeplans;
  append->first_partial_plan = list_length(merge->mergeplans);
  CopyPruning(merge, append);
  return &append->plan;
}

}  // namespace

Plan* InputOf(const Plan* plan) {
  return IsA(plan, SubqueryScan) ? reinterpret_cast<const SubqueryScan*>(plan)->subplan
                                 : plan->lefttree;
}

List* OrderOf(const Plan* plan) {
  check_stack_depth();
  switch (nodeTag(plan)) {
    case T_Sort:
    case T_IncrementalSort:
      return OrderOfSort(reinterpret_cast<const Sort*>(plan));
    case T_MergeAppend:
      return OrderOfSort(reinterpret_cast<const MergeAppend*>(plan));
    case T_Append:
      return OrderOf(
          static_cast<Plan*>(linitial(reinterpret_cast<const Append*>(plan)->appendplans)));
    case T_Agg: {
      const auto* node = reinterpret_cast<const Agg*>(plan);
      if (node->aggstrategy != AGG_SORTED || node->chain != NIL) return NIL;
      return OrderAbove(
          plan, OrderWithin(OrderOf(plan->lefttree), PlacesOf(node->grpColIdx, node->numCols)));
    }
    case T_MergeJoin:
    case T_NestLoop: {
      const JoinType type = reinterpret_cast<const Join*>(plan)->jointype;
      return type == JOIN_FULL || type == JOIN_RIGHT || IsRightAntiJoin(type)
                 ? NIL
                 : OrderAbove(plan, OrderOf(plan->lefttree));
    }
    case T_Group:
    case T_Limit:
    case T_Material:
    case T_ProjectSet:
    case T_Result:
    case T_SubqueryScan:
    case T_Unique:
    case T_WindowAgg:
      return InputOf(plan) != nullptr ? OrderAbove(plan, OrderOf(InputOf(plan))) : NIL;
    default:
      return NIL;
  }
}

List* OrderWithin(const List* order, const Bitmapset* places) {
  List* within = NIL;
  for (const SortedColumn* column : Each<SortedColumn*>(order)) {
    if (!bms_overlap(column->places, places)) break;
    within = lappend(within, PallocCopy(SortedColumn{bms_intersect(column->places, places),
                                                     column->clause, column->collation}));
  }
  return within;
}

Plan* WithoutSort(Plan* plan) {
  if ((IsA(plan, Sort) || IsA(plan, IncrementalSort)) && plan->initPlan == NIL)
    return plan->lefttree;
  if (IsA(plan, MergeAppend)) plan = AsAppend(castNode(MergeAppend, plan));
  if (!IsA(plan, Append)) return plan;
  ListCell* cell = nullptr;
  foreach (cell, castNode(Append, plan)->appendplans)
    lfirst(cell) = WithoutSort(static_cast<Plan*>(lfirst(cell)));
  return plan;
}

Bitmapset* PlacesOf(const AttrNumber* columns, int count) {
  Bitmapset* places = nullptr;
  for (int i = 0; i < count; ++i) places = bms_add_member(places, columns[i]);
  return places;
}

bool SortsOnlyBy(const Plan* plan, const Bitmapset* places) {
  const auto* sort = reinterpret_cast<const Sort*>(plan);
  return IsA(plan, Sort) && bms_is_subset(PlacesOf(sort->sortColIdx, sort->numCols), places);
}

Bitmapset* PlacesBelow(const Plan* plan, const Bitmapset* places) {
  Bitmapset* below = nullptr;
  for (int place = 0; (place = bms_next_member(places, place)) > 0;) {
    const Var* column = ColumnIn(list_nth_node(TargetEntry, plan->targetlist, place - 1)->expr);
    if (column != nullptr && column->varattno > 0) below = bms_add_member(below, column->varattno);
  }
  return below;
}

}  // namespace columnar
