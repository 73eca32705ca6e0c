// jsonb_object_keys in a target list, and as a lateral item of FROM.

#include "executor/engine/columns.h"
#include "executor/expression_shapes.h"
#include "planner/engine/engine_nodes.h"

namespace columnar {
namespace {

bool IsKeysCall(const Node* node) {
  return IsA(node, FuncExpr) &&
         reinterpret_cast<const FuncExpr*>(node)->funcid == F_JSONB_OBJECT_KEYS;
}

// The call that a nested loop makes for each outer row, over the outer side's columns; or null.
FuncExpr* LateralKeysCall(const NestLoop* loop) {
  const Plan* inner = loop->join.plan.righttree;
  if (IsA(inner, Memoize)) inner = inner->lefttree;
  if (loop->join.jointype != JOIN_INNER || !IsA(inner, FunctionScan) || inner->initPlan != NIL)
    return nullptr;
  const auto* scan = reinterpret_cast<const FunctionScan*>(inner);
  Node* call = linitial_node(RangeTblFunction, scan->functions)->funcexpr;
  if (scan->funcordinality || list_length(scan->functions) > 1 || !IsKeysCall(call)) return nullptr;
  return castNode(FuncExpr, call);
}

}  // namespace

Conversion ConvertObjectKeys(Plan* plan, const PlanPlace& place) {
  List* targets = plan->targetlist;
  List* quals = NIL;
  List* calls = NIL;
  if (IsA(plan, NestLoop)) {
    const NestLoop* loop = castNode(NestLoop, plan);
    FuncExpr* call = LateralKeysCall(loop);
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
  if (list_length(calls) != 1 || !IsKeysCall(AsNode(linitial(calls))) || has_other_sets) return {};
  EnginePlan keys;
  keys.step = EngineStep::kKeys;
  keys.keys = linitial_node(FuncExpr, calls)->args;
  if (!CanRunOnBatches(AsExpr(keys.keys)))
    return {.obstacle = "the document is volatile or has a subquery"};
  keys.keeps_order = place.need.kind == OrderNeed::kTotal;
  if (place.need.kind == OrderNeed::kClustered) return {};
  return {MakeEngineNode(
      {plan, keys, targets, quals, ConvertPlan(plan->lefttree, place.Below({place.need.kind}))},
      place)};
}

}  // namespace columnar
