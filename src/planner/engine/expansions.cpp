// jsonb_object_keys, unnest and string_to_table, in a target list and as lateral items of FROM.

#include "executor/engine/columns.h"
#include "executor/expression_shapes.h"
#include "planner/engine/engine_nodes.h"

namespace columnar {
namespace {

bool IsExpandingCall(const Node* node) {
  if (!IsA(node, FuncExpr)) return false;
  const auto* call = reinterpret_cast<const FuncExpr*>(node);
  // In FROM, a row would be spread over several columns.
  return call->funcid == F_JSONB_OBJECT_KEYS || call->funcid == F_STRING_TO_TABLE_TEXT_TEXT ||
         (call->funcid == F_UNNEST_ANYARRAY && !type_is_rowtype(call->funcresulttype) &&
          get_typlen(call->funcresulttype) != -2);
}

// What the call lists the members of.
Expr* WholeOf(const FuncExpr* call) {
  if (call->funcid != F_STRING_TO_TABLE_TEXT_TEXT) return ExprAt(call->args, 0);
  return AsExpr(makeFuncExpr(F_STRING_TO_ARRAY_TEXT_TEXT, TEXTARRAYOID, call->args,
                             call->funccollid, call->inputcollid, COERCE_EXPLICIT_CALL));
}

// The call that a nested loop makes for each outer row, over the outer side's columns; or null.
FuncExpr* LateralCall(const NestLoop* loop) {
  const Plan* inner = loop->join.plan.righttree;
  if (IsA(inner, Memoize)) inner = inner->lefttree;
  if (loop->join.jointype != JOIN_INNER || !IsA(inner, FunctionScan) || inner->initPlan != NIL)
    return nullptr;
  const auto* scan = reinterpret_cast<const FunctionScan*>(inner);
  Node* call = linitial_node(RangeTblFunction, scan->functions)->funcexpr;
  if (scan->funcordinality || list_length(scan->functions) > 1 || !IsExpandingCall(call))
    return nullptr;
  return castNode(FuncExpr, call);
}

}  // namespace

Conversion ConvertExpansion(Plan* plan, const PlanPlace& place) {
  List* targets = plan->targetlist;
  List* quals = NIL;
  List* calls = NIL;
  if (IsA(plan, NestLoop)) {
    const NestLoop* loop = castNode(NestLoop, plan);
    FuncExpr* call = LateralCall(loop);
    if (call == nullptr) return {};
    const Plan* scan = IsA(plan->righttree, Memoize) ? plan->righttree->lefttree : plan->righttree;
    const auto over_outer = [&](const void* expression) {
      return ReplaceNodes(expression, [&](Node* node) -> const void* {
        if (!IsA(node, Param) || castNode(Param, node)->paramkind != PARAM_EXEC) return nullptr;
        for (const NestLoopParam* parameter : Each<NestLoopParam*>(loop->nestParams)) {
          if (parameter->paramno == castNode(Param, node)->paramid) return parameter->paramval;
        }
        return nullptr;
      });
    };
    const auto of_scan = [&](const void* expression) {
      return over_outer(ReplaceNodes(
          expression, [&](Node* node) -> const void* { return IsA(node, Var) ? call : nullptr; }));
    };
    const auto of_loop = [&](const List* expressions) {
      return reinterpret_cast<List*>(ReplaceNodes(expressions, [&](Node* node) -> const void* {
        if (!IsA(node, Var) || castNode(Var, node)->varno != INNER_VAR) return nullptr;
        return of_scan(
            list_nth_node(TargetEntry, scan->targetlist, castNode(Var, node)->varattno - 1)->expr);
      }));
    };
    if (!CanRunOnBatches(AsExpr(ListOf({scan->targetlist, scan->qual})))) return {};
    targets = of_loop(targets);
    quals = list_concat(reinterpret_cast<List*>(of_scan(scan->qual)),
                        of_loop(list_concat_copy(loop->join.joinqual, plan->qual)));
    calls = ListOf({over_outer(call)});
  }
  for (Node* leaf : Each<Node*>(LeavesIn(list_concat_copy(targets, quals), false))) {
    if (!IsA(leaf, Var)) calls = list_append_unique(calls, leaf);
  }
  const bool has_other_sets = AnyNode(
      targets, [](Node* node) { return IsA(node, OpExpr) && castNode(OpExpr, node)->opretset; });
  if (list_length(calls) != 1 || !IsExpandingCall(AsNode(linitial(calls))) || has_other_sets)
    return {};
  const FuncExpr* call = linitial_node(FuncExpr, calls);
  EnginePlan expansion;
  expansion.step = call->funcid == F_JSONB_OBJECT_KEYS ? EngineStep::kKeys : EngineStep::kElements;
  expansion.keys = ListOf({WholeOf(call)});
  if (!CanRunOnBatches(AsExpr(expansion.keys)))
    return {.obstacle = "a function's argument is volatile or has a subquery"};
  expansion.keeps_order = place.need.kind == OrderNeed::kTotal;
  if (place.need.kind == OrderNeed::kClustered) return {};
  return {MakeEngineNode({plan, expansion, targets, quals,
                          ConvertPlan(plan->lefttree, place.Below({place.need.kind}))},
                         place)};
}

}  // namespace columnar
