#include "rewrite/derived_parts.h"

#include <cmath>
#include <string_view>

#include "pg/nodes.h"
#include "views/aggregates/aggregate_parts.h"
#include "views/aggregates/sketch_states.h"

namespace columnar::rewrite {
namespace {

struct Scaling {
  Expr* operand = nullptr;    // null if the expression is none
  Const* constant = nullptr;  // above zero; null for a cast
  bool divides = false;
};

Expr* CastTo(Oid type, const void* value) {
  return AsExpr(coerce_to_target_type(nullptr, AsNode(value), TypeOf(value), type, -1,
                                      COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1));
}

// Null unless it is a finite constant above zero.
Const* AsScale(void* operand) {
  if (!IsA(operand, Const) && contain_var_clause(AsNode(operand))) return nullptr;
  Node* value = eval_const_expressions(nullptr, AsNode(operand));
  if (!IsA(value, Const) || castNode(Const, value)->constisnull) return nullptr;
  const Datum datum = castNode(Const, value)->constvalue;
  const double number = DatumGetFloat8(
      TypeOf(value) == NUMERICOID
          ? DirectFunctionCall1(numeric_float8_no_overflow, datum)
          : castNode(Const, eval_const_expressions(nullptr, AsNode(CastTo(FLOAT8OID, value))))
                ->constvalue);
  return std::isfinite(number) && number > 0 ? castNode(Const, value) : nullptr;
}

// Each row's quotient is rounded to about 16 digits, and any other divisor adds digits.
bool IsPowerOfTen(const Const* divisor) {
  const std::string_view digits = numeric_normalize(DatumGetNumeric(divisor->constvalue));
  const size_t first = digits.find_first_not_of("0.");
  return digits[first] == '1' && digits.find_last_not_of("0.") == first;
}

Scaling ScalingOf(const Expr* value) {
  Node* node = AsNode(value);
  if (!IsA(node, FuncExpr) && !IsA(node, OpExpr)) return {};
  const Oid function = IsA(node, FuncExpr) ? castNode(FuncExpr, node)->funcid
                                           : get_opcode(castNode(OpExpr, node)->opno);
  const List* operands =
      IsA(node, FuncExpr) ? castNode(FuncExpr, node)->args : castNode(OpExpr, node)->args;
  switch (function) {
    case F_INT4_INT2:
    case F_INT8_INT2:
    case F_INT8_INT4:
    case F_NUMERIC_INT2:
    case F_NUMERIC_INT4:
    case F_NUMERIC_INT8:
    case F_FLOAT8_INT2:
    case F_FLOAT8_INT4:
    case F_FLOAT8_INT8:
    case F_FLOAT8_FLOAT4:
    case F_FLOAT8_NUMERIC:
      return {AsExpr(linitial(operands))};
    case F_NUMERIC_DIV:
    case F_FLOAT8DIV: {
      Const* divisor = AsScale(lsecond(operands));
      if (divisor == nullptr || (function == F_NUMERIC_DIV && !IsPowerOfTen(divisor))) return {};
      return {AsExpr(linitial(operands)), divisor, true};
    }
    case F_INT4MUL:
    case F_INT8MUL:
    case F_INT48MUL:
    case F_INT84MUL:
    case F_NUMERIC_MUL:
    case F_FLOAT8MUL:
      for (const int side : {1, 0}) {
        if (Const* factor = AsScale(list_nth(operands, side)))
          return {AsExpr(list_nth(operands, 1 - side)), factor};
      }
      return {};
    default:
      return {};
  }
}

Expr* ArgumentAt(const Aggref* aggregate, int index) {
  return list_nth_node(TargetEntry, aggregate->args, index)->expr;
}

// A numeric zero with the most decimals that `quotient` has in any row. It has more the nearer
// `base` is to 0, and without `least` there may be a row at 0.
Expr* FinestZero(const Expr* quotient, const Expr* base, const Aggref* least) {
  Expr* nearest = CastTo(TypeOf(base), MakeValue(INT2OID, Int16GetDatum(0)));
  if (least != nullptr) {
    const Expr* is_positive = MakeComparison(AsExpr(least), BTGreaterStrategyNumber, 0);
    nearest = MakeChoice(is_positive, AsExpr(least), nearest);
  }
  const Node* finest =
      ReplaceNodes(quotient, [&](Node* node) { return equal(node, base) ? nearest : nullptr; });
  return MakeProduct(NUMERICOID, MakeValue(INT2OID, Int16GetDatum(0)), AsExpr(finest));
}

// The sum of `value`, which is `sum`'s argument scaled, computed in `type`.
Expr* ScaledSum(const Expr* value, const Aggref* sum, const Aggref* least, Oid type) {
  if (equal(value, ArgumentAt(sum, 0))) return CastTo(type, sum);
  const Scaling scaling = ScalingOf(value);
  Expr* operand = ScaledSum(scaling.operand, sum, least, type);
  if (scaling.constant == nullptr) return operand;
  if (!scaling.divides) return MakeProduct(type, operand, AsExpr(scaling.constant));
  if (type == FLOAT8OID) return MakeCall(F_FLOAT8DIV, {operand, CastTo(type, scaling.constant)});
  const Expr* zero = FinestZero(value, ArgumentAt(sum, 0), least);
  return MakeCall(F_NUMERIC_DIV, {MakeCall(F_NUMERIC_ADD, {operand, zero}), scaling.constant});
}

Expr* DeriveScaled(const Aggref* wanted, const Aggref* stored, const Aggref* least) {
  if (list_length(wanted->args) != 1 || list_length(stored->args) != 1 ||
      wanted->aggfnoid >= FirstGenbkiObjectId || stored->aggfnoid >= FirstGenbkiObjectId) {
    return nullptr;
  }
  const Expr* base = ArgumentAt(stored, 0);
  const Expr* value = ArgumentAt(wanted, 0);
  while (value != nullptr && !equal(value, base)) value = Unscaled(value);
  if (value == nullptr) return nullptr;
  const std::string_view name = get_func_name(wanted->aggfnoid);
  if (name != get_func_name(stored->aggfnoid)) return nullptr;
  if (name == "count") return AsExpr(stored);
  // The sum of float4s has only their digits.
  if (name == "sum" && stored->aggtype != FLOAT4OID)
    return ScaledSum(ArgumentAt(wanted, 0), stored, least, wanted->aggtype);
  if ((name != "min" && name != "max") || TypeCategory(TypeOf(base)) != TYPCATEGORY_NUMERIC)
    return nullptr;
  return AsExpr(ReplaceNodes(ArgumentAt(wanted, 0),
                             [&](Node* node) { return equal(node, base) ? stored : nullptr; }));
}

}  // namespace

Expr* DerivePart(const Aggref* wanted, const Aggref* stored, const Aggref* least) {
  if (!equal(wanted->aggfilter, stored->aggfilter)) return nullptr;
  return IsPartialState(wanted) ? ConvertSketch(wanted, stored)
                                : DeriveScaled(wanted, stored, least);
}

bool TellsDecimals(const Aggref* wanted, const Aggref* stored, const Aggref* least) {
  const Oid minimum = least->aggfnoid;
  return wanted->aggfnoid == F_SUM_NUMERIC &&
         (minimum == F_MIN_INT2 || minimum == F_MIN_INT4 || minimum == F_MIN_INT8) &&
         list_length(stored->args) == 1 && equal(ArgumentAt(least, 0), ArgumentAt(stored, 0)) &&
         equal(least->aggfilter, stored->aggfilter);
}

Expr* Unscaled(const Expr* value) { return ScalingOf(value).operand; }

Expr* MakeProduct(Oid type, Expr* one, Expr* other) {
  const Oid function = type == INT8OID     ? F_INT8MUL
                       : type == FLOAT8OID ? F_FLOAT8MUL
                                           : F_NUMERIC_MUL;
  return MakeCall(function, {CastTo(type, one), CastTo(type, other)});
}

}  // namespace columnar::rewrite
