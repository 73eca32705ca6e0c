#include "executor/engine/key_types.h"
#include "executor/expression_shapes.h"
#include "executor/switches.h"
#include "pg/compat_executor.h"
#include "planner/engine/engine_nodes.h"
#include "planner/engine/plan_order.h"

namespace columnar {
namespace {

bool NamesOnly(const void* expression, int side) {
  const auto names = [&](bool own) {
    return AnyNode(expression, [&](Node* node) {
      return IsA(node, Var) && (castNode(Var, node)->varno == side) == own;
    });
  };
  return names(true) && !names(false);
}

// Keys are computed for every row, so one that could fail must be so in PostgreSQL's node too.
bool AddJoinKey(Expr* clause, bool may_compute, EnginePlan& join) {
  if (!IsA(clause, OpExpr) || list_length(castNode(OpExpr, clause)->args) != 2) return false;
  Expr* outer = ExprAt(castNode(OpExpr, clause)->args, 0);
  Expr* inner = ExprAt(castNode(OpExpr, clause)->args, 1);
  if (NamesOnly(outer, INNER_VAR)) std::swap(outer, inner);
  if (!NamesOnly(outer, OUTER_VAR) || !NamesOnly(inner, INNER_VAR) ||
      !JoinFormOf(castNode(OpExpr, clause)) ||
      !(may_compute || (IsA(WithoutRelabel(outer), Var) && IsA(WithoutRelabel(inner), Var)))) {
    return false;
  }
  join.key_conditions = lappend(join.key_conditions, clause);
  join.keys = lappend(join.keys, outer);
  join.inner_keys = lappend(join.inner_keys, inner);
  return true;
}

// Without the nodes that only hold rows for PostgreSQL's join.
Plan* JoinInput(const Plan* join, Plan* input) {
  if ((IsA(input, Hash) || IsA(input, Material)) && input->initPlan == NIL) input = input->lefttree;
  return IsA(join, MergeJoin) ? WithoutSort(input) : input;
}

double BytesOfRows(const Plan* plan) {
  constexpr int kBytesOfRow = 32;
  return plan->plan_rows * (plan->plan_width + kBytesOfRow);
}

}  // namespace

Conversion ConvertJoin(Plan* plan, const PlanPlace& place) {
  const auto* node = reinterpret_cast<const Join*>(plan);
  const OrderNeed::Kind need = place.need.kind;
  if (IsA(plan, NestLoop) && castNode(NestLoop, plan)->nestParams != NIL)
    return {.obstacle = "its inner side is searched for each outer row"};
  List* clauses = IsA(plan, HashJoin)    ? castNode(HashJoin, plan)->hashclauses
                  : IsA(plan, MergeJoin) ? castNode(MergeJoin, plan)->mergeclauses
                                         : NIL;
  if (!CanRunOnBatches(AsExpr(ListOf({clauses, node->joinqual}))))
    return {.obstacle = "a join condition is volatile or has a subquery"};

  EnginePlan join;
  join.step = EngineStep::kJoin;
  join.join_type = node->jointype;
  for (Expr* clause : Each<Expr*>(clauses)) {
    if (!AddJoinKey(clause, true, join)) join.conditions = lappend(join.conditions, clause);
  }
  if (clauses != NIL && join.keys == NIL)
    return {.obstacle = "its keys cannot be hashed by their bytes"};
  for (Expr* clause : Each<Expr*>(node->joinqual)) {
    if (!AddJoinKey(clause, false, join)) join.conditions = lappend(join.conditions, clause);
  }

  const bool has_order = !IsA(plan, HashJoin) && join.join_type != JOIN_FULL &&
                         join.join_type != JOIN_RIGHT && !IsRightAntiJoin(join.join_type) &&
                         need != OrderNeed::kNone;
  List* order = has_order && IsA(plan, MergeJoin) && IsA(plan->lefttree, Sort)
                    ? OrderOf(plan->lefttree)
                    : NIL;
  if (has_order && order == NIL && need != OrderNeed::kCustomary)
    return {.obstacle = "its outer side comes in an order that the plan relies on"};

  const bool may_swap =
      join.join_type <= JOIN_RIGHT && !IsA(plan, HashJoin) && (!has_order || order != NIL);
  join.builds_outer = IsRightAntiJoin(join.join_type) || IsRightSemiJoin(join.join_type) ||
                      (may_swap && BytesOfRows(plan->lefttree) < BytesOfRows(plan->righttree));
  if (!place.Repeats(plan) && place.Repeats(join.builds_outer ? plan->lefttree : plan->righttree) &&
      !EngineUseIs(EngineUse::kAlways)) {
    return {.obstacle = "one of its sides can be kept from one run to the next"};
  }
  // Without a sort above, people are used to the outer side's order.
  const OrderNeed::Kind outer_need = has_order && order == NIL ? need : OrderNeed::kNone;
  Plan* outer = ConvertPlan(JoinInput(plan, plan->lefttree), place.Below({outer_need}));
  Plan* inner = ConvertPlan(JoinInput(plan, plan->righttree), place.Below({OrderNeed::kNone}));
  return {MakeOrderedEngineNode({plan, join, plan->targetlist, plan->qual, outer, inner}, order,
                                place)};
}

}  // namespace columnar
