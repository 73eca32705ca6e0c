#include "planner/engine/engine_nodes.h"

#include "executor/cursor_watch.h"
#include "executor/engine/columns.h"
#include "executor/engine/engine_node.h"
#include "executor/engine/key_types.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"
#include "planner/engine/plan_order.h"

namespace columnar {
namespace {

// Puts a Var of `varno` in the place of each leaf.
List* OverLeaves(const List* expressions, const List* leaves, int varno) {
  List* columns = NIL;
  for (const Expr* leaf : Each<Expr*>(leaves)) {
    Var* column = ColumnVariable(list_length(columns), leaf);
    column->varno = varno;
    columns = lappend(columns, column);
  }
  return pg::Entry([&] { return ReplaceLeaves(expressions, leaves, columns); });
}

// How many leading columns of an order are among `places`, and can be told apart by hashing.
int CountHashable(const Plan* input, const List* order, const Bitmapset* places) {
  int count = 0;
  for (const SortedColumn* column : Each<SortedColumn*>(OrderWithin(order, places))) {
    const Var* key = OuterColumn(input, bms_next_member(column->places, 0), column->collation);
    if (!EqualityFormOf(key->vartype, column->clause->eqop, column->collation)) break;
    ++count;
  }
  return count;
}

}  // namespace

Var* OuterColumn(const Plan* input, int place, Oid collation) {
  Var* column =
      ColumnVariable(place - 1, list_nth_node(TargetEntry, input->targetlist, place - 1)->expr);
  column->varcollid = collation;
  return column;
}

List* PassingTargets(const Plan* input) {
  List* targets = NIL;
  for (TargetEntry* below : Each<TargetEntry*>(input->targetlist)) {
    TargetEntry* target = flatCopyTargetEntry(below);
    target->expr = AsExpr(ColumnVariable(list_length(targets), below->expr));
    targets = lappend(targets, target);
  }
  return targets;
}

Plan* MakeEngineNode(Replacement node, const PlanPlace& place) {
  const EngineStep step = node.plan.step;
  node.plan.leaves =
      LeavesIn(list_concat_copy(node.targets, node.quals), step != EngineStep::kGroup);
  node.plan.keeps_result =
      (step == EngineStep::kGroup || step == EngineStep::kSort) && place.Repeats(node.original);
  CustomScan* made = makeNode(CustomScan);
  Plan* plan = &made->scan.plan;
  *plan = *node.original;
  NodeSetTag(plan, T_CustomScan);
  plan->targetlist = OverLeaves(node.targets, node.plan.leaves, INDEX_VAR);
  plan->qual = OverLeaves(node.quals, node.plan.leaves, INDEX_VAR);
  plan->lefttree = node.outer;
  plan->righttree = node.inner;
  // A cursor may go backwards unasked if its plan can.
  made->flags =
      step == EngineStep::kSort && IsA(node.original, Sort) ? CUSTOMPATH_SUPPORT_BACKWARD_SCAN : 0;
  made->methods = &kEngineMethods;
  StoreEnginePlan(node.plan, made);
  *place.uses_engine = true;
  return plan;
}

void DescribeSort(const Plan* input, const List* order, const OrderNeed& need, EnginePlan& sort) {
  sort.step = EngineStep::kSort;
  for (const SortedColumn* column : Each<SortedColumn*>(order)) {
    sort.keys = lappend(sort.keys,
                        OuterColumn(input, bms_next_member(column->places, 0), column->collation));
    sort.clauses = lappend(sort.clauses, column->clause);
  }
  if (need.kind == OrderNeed::kClustered)
    sort.cluster_keys = CountHashable(input, order, need.columns);
  sort.limited_keys = CountHashable(input, order, need.limited_columns);
  if (sort.limited_keys != bms_num_members(need.limited_columns)) {
    sort.limited_keys = 0;
    return;
  }
  sort.limits = need.limits;
  sort.keeps_ties = need.keeps_ties;
}

Plan* MakeOrderedEngineNode(Replacement node, const List* order, const PlanPlace& place) {
  if (order == NIL || place.need.kind == OrderNeed::kNone) return MakeEngineNode(node, place);
  // The node gives its leaves, those of the order first, and the sort computes the targets from
  // them.
  List* leaves = NIL;
  List* leaf_order = NIL;
  OrderNeed need = place.need;
  const Bitmapset* clustered = PlacesBelow(node.original, need.columns);
  need.columns = nullptr;
  for (const SortedColumn* column : Each<SortedColumn*>(order)) {
    leaves = lappend(
        leaves, OuterColumn(node.outer, bms_next_member(column->places, 0), column->collation));
    const int leaf = list_length(leaves);
    leaf_order = lappend(leaf_order, PallocCopy(SortedColumn{bms_make_singleton(leaf),
                                                             column->clause, column->collation}));
    if (node.inner == nullptr && bms_overlap(column->places, clustered))
      need.columns = bms_add_member(need.columns, leaf);
  }
  List* row_quals =
      CanRunOnBatches(AsExpr(OverLeaves(node.quals, LeavesIn(node.quals, false), OUTER_VAR))) &&
              !(place.is_fetched_in_parts && MayChangeBetweenFetches(node.quals))
          ? NIL
          : node.quals;
  if (row_quals != NIL || need.limited_columns != nullptr) need = {need.kind, need.columns};
  leaves = list_concat_unique(leaves, LeavesIn(list_concat_copy(node.targets, row_quals),
                                               node.plan.step != EngineStep::kGroup));

  Replacement sort = {node.original,
                      {},
                      OverLeaves(node.targets, leaves, OUTER_VAR),
                      OverLeaves(row_quals, leaves, OUTER_VAR),
                      nullptr};
  node.targets = MakeTargetList(leaves);
  if (row_quals != NIL) node.quals = NIL;
  sort.outer = MakeEngineNode(node, place.Below({}, place.Repeats(node.original)));
  sort.outer->initPlan = NIL;
  DescribeSort(sort.outer, leaf_order, need, sort.plan);
  return MakeEngineNode(sort, place);
}

}  // namespace columnar
