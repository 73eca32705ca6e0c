#include "index/operation.h"

#include <utility>

#include "index/search_value.h"
#include "pg/compat_search.h"

namespace columnar {

bool IsLikeOperator(Oid operator_oid) {
  return operator_oid == OID_TEXT_LIKE_OP || operator_oid == OID_TEXT_ICLIKE_OP;
}

std::optional<Operation> AsOperation(Expr* qual, bool negated) {
  Operation operation = {.negated = negated};
  List* arguments = NIL;
  if (IsA(qual, OpExpr)) {
    const OpExpr* node = castNode(OpExpr, qual);
    operation.operator_oid = node->opno;
    operation.collation = node->inputcollid;
    arguments = node->args;
  } else if (IsA(qual, ScalarArrayOpExpr)) {
    const ScalarArrayOpExpr* node = castNode(ScalarArrayOpExpr, qual);
    operation.operator_oid = node->opno;
    operation.collation = node->inputcollid;
    operation.is_array = true;
    operation.needs_all = !node->useOr;
    arguments = node->args;
  } else if (IsA(qual, Var)) {
    operation.operator_oid = BooleanEqualOperator;
    arguments = list_make2(qual, makeBoolConst(true, false));
  }
  if (list_length(arguments) != 2) return std::nullopt;
  operation.operand = static_cast<Expr*>(linitial(arguments));
  operation.value = static_cast<Expr*>(lsecond(arguments));
  if (!operation.is_array && IsSameForEveryRow(operation.operand)) {
    std::swap(operation.operand, operation.value);
    operation.operator_oid = get_commutator(operation.operator_oid);
  }
  if (!OidIsValid(operation.operator_oid) || !IsSameForEveryRow(operation.value))
    return std::nullopt;
  const Oid negator = get_negator(operation.operator_oid);
  if (IsLikeOperator(negator) || negator == OID_TEXT_REGEXEQ_OP ||
      negator == OID_TEXT_ICREGEXEQ_OP ||
      (OidIsValid(negator) && get_oprrest(negator) == F_EQSEL)) {
    operation.UseNegator();
  }
  return operation;
}

}  // namespace columnar
