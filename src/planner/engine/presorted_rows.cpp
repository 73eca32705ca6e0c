#include "planner/engine/presorted_rows.h"

#include "executor/engine/columns.h"
#include "executor/expression_shapes.h"
#include "planner/engine/plan_inputs.h"

namespace columnar {
namespace {

// The ROW that a node gives at a place, from 0, in terms of its other outputs; or null.
Node* RowOverOutputs(Plan* plan, int place) {
  check_stack_depth();
  if (IsA(plan, Sort) || IsA(plan, IncrementalSort) || IsA(plan, Append) ||
      IsA(plan, MergeAppend)) {
    List* rows = NIL;
    ForEachInput(
        plan, [&](Plan*& input) { rows = list_append_unique(rows, RowOverOutputs(input, place)); });
    return list_length(rows) == 1 ? AsNode(linitial(rows)) : nullptr;
  }
  const List* outputs = get_tlist_exprs(plan->targetlist, true);
  Node* row = AsNode(list_nth(outputs, place));
  if (!IsA(row, RowExpr) || !CanRunOnBatches(AsExpr(row))) return nullptr;
  bool lacks_column = false;
  Node* restated = ReplaceNodes(row, [&](Node* node) -> Var* {
    const int output = node == row ? -1 : PositionOf(outputs, node);
    lacks_column |= output < 0 && IsA(node, Var);
    return output < 0 ? nullptr : ColumnVariable(output, node);
  });
  return lacks_column ? nullptr : restated;
}

}  // namespace

void RemakePresortedRows(Plan* aggregation) {
  AnyNode(ListOf({aggregation->targetlist, aggregation->qual}), [&](Node* node) {
    if (!IsA(node, Aggref) || castNode(Aggref, node)->aggdistinct == NIL) return false;
    Expr*& argument = linitial_node(TargetEntry, castNode(Aggref, node)->args)->expr;
    if (!IsA(argument, Var) || TypeOf(argument) != RECORDOID) return false;
    if (Node* row = RowOverOutputs(aggregation->lefttree, castNode(Var, argument)->varattno - 1))
      argument = AsExpr(row);
    return false;
  });
}

}  // namespace columnar
