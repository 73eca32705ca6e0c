#include "vector/kernels/arithmetic.h"

#include <cstring>
#include <optional>

#include "executor/compile/kernels.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"

namespace columnar {
namespace {

std::optional<NumberType> NumberTypeOf(Expr* expression) {
  switch (exprType(AsNode(expression))) {
    case INT2OID:
      return NumberType::kInt16;
    case INT4OID:
      return NumberType::kInt32;
    case INT8OID:
      return NumberType::kInt64;
    case FLOAT4OID:
      return NumberType::kFloat32;
    case FLOAT8OID:
      return NumberType::kFloat64;
    default:
      return std::nullopt;
  }
}

std::optional<Operation> OperationOf(Oid operator_id) {
  constexpr std::string_view kNames = "+-*/%";  // in the order of Operation
  const char* name = pg::Call([&] { return get_opname(operator_id); });
  const size_t place = kNames.find(name);
  if (strlen(name) != 1 || place == std::string_view::npos) return std::nullopt;
  return static_cast<Operation>(place);
}

}  // namespace

ExpressionPtr CompileArithmetic(Compiler& compiler, Expr* expression) {
  const FunctionCall call(expression);
  const std::optional<NumberType> result = NumberTypeOf(expression);
  if (!result || call.arguments == NIL || call.function >= FirstGenbkiObjectId) return nullptr;
  const std::optional<NumberType> left = NumberTypeOf(call.argument(0));
  if (!left) return nullptr;
  if (IsA(expression, FuncExpr)) {
    const CoercionForm form = castNode(FuncExpr, expression)->funcformat;
    const bool is_cast =
        (form == COERCE_EXPLICIT_CAST || form == COERCE_IMPLICIT_CAST) && pg::Call([&] {
          Oid function = InvalidOid;
          find_coercion_pathway(exprType(AsNode(expression)), exprType(AsNode(call.argument(0))),
                                COERCION_EXPLICIT, &function);
          return function == call.function;
        });
    return is_cast ? MakeCast(compiler.Value(call.argument(0)), *left, *result) : nullptr;
  }
  const Oid operator_id = castNode(OpExpr, expression)->opno;
  if (operator_id >= FirstGenbkiObjectId || list_length(call.arguments) != 2) return nullptr;
  const std::optional<NumberType> right = NumberTypeOf(call.argument(1));
  const std::optional<Operation> operation = OperationOf(operator_id);
  if (!right || !operation) return nullptr;
  return MakeArithmetic(compiler.Value(call.argument(0)), *operation,
                        compiler.Value(call.argument(1)), *result);
}

}  // namespace columnar
