#include "index/search_value.h"

#include "pg/starting_user.h"

namespace columnar {

bool IsSameForEveryRow(Expr* expression) {
  auto* node = reinterpret_cast<Node*>(expression);
  return !contain_var_clause(node) && !contain_volatile_functions(node) && !contain_subplans(node);
}

std::optional<NullableDatum> EvaluateSearchValue(Expr* expression, PlanState* parent) {
  if (IsA(expression, Const)) {
    const Const* constant = castNode(Const, expression);
    return NullableDatum{constant->constvalue, constant->constisnull};
  }
  if (parent == nullptr) return std::nullopt;
  NullableDatum result = {};
  result.value = ExecEvalExpr(pg::InitLateExpression(expression, parent->state, parent),
                              parent->ps_ExprContext, &result.isnull);
  return result;
}

}  // namespace columnar
