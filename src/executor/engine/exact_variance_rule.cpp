#include "executor/engine/exact_variance_rule.h"

#include "pg/guard.h"

namespace columnar {
namespace {

// These jump.
Expr* NumericConstant(int value) {
  return MakeValue(NUMERICOID, NumericGetDatum(int64_to_numeric(value)));
}

Expr* SquareOf(Expr* value, Oid type) {
  if (type == INT2OID || type == INT4OID) {
    value = MakeCall(type == INT2OID ? F_INT8_INT2 : F_INT8_INT4, {value});
    return MakeCall(F_INT8MUL, {value, value});
  }
  if (type == INT8OID) value = MakeCall(F_NUMERIC_INT8, {value});
  return MakeCall(F_NUMERIC_MUL, {value, value});
}

// The root has as many decimals as the variance. Taken with many more, it rounds as the true one
// would.
Expr* RootOf(Expr* variance) {
  constexpr int kSpareDecimals = 40;
  CoalesceExpr* scale = makeNode(CoalesceExpr);
  scale->coalescetype = INT4OID;
  scale->args = ListOf({MakeCall(F_SCALE, {variance}), MakeValue(INT4OID, Int32GetDatum(0))});
  Expr* finer = MakeCall(F_INT4PL, {scale, MakeValue(INT4OID, Int32GetDatum(kSpareDecimals))});
  return MakeCall(
      F_ROUND_NUMERIC_INT4,
      {MakeCall(F_SQRT_NUMERIC, {MakeCall(F_ROUND_NUMERIC_INT4, {variance, finer})}), scale});
}

}  // namespace

Expr* LowerExactVariance(const AggregateUse& use, AggregateCalls& calls, bool is_of_sample,
                         bool takes_root) {
  const auto sum_of = [&](Expr* value, bool is_square, unsigned result, Oid type) {
    const bool is_numeric = pg::Call([&] { return getBaseType(TypeOf(value)); }) == NUMERICOID;
    AggregateCall call;
    call.function = !is_numeric ? MakeIntegerSum()
                    : is_square ? MakeSumOfSquares()
                                : MakeNumericSum();
    call.arguments = {calls.Argument(use, value)};
    const char* name = !is_numeric ? "integer sum" : is_square ? "sum of squares" : "numeric sum";
    return calls.Result(use, name, std::move(call), result, type);
  };
  Expr* sum = sum_of(use.argument(), false, 0, NUMERICOID);
  Expr* rows = sum_of(use.argument(), false, 1, INT8OID);
  Expr* square =
      pg::Call([&] { return SquareOf(use.argument(), getBaseType(TypeOf(use.argument()))); });
  Expr* squares = sum_of(square, true, 0, NUMERICOID);
  return pg::Call([&] {
    Expr* count = MakeCall(F_NUMERIC_INT8, {rows});
    Expr* spread = MakeCall(F_NUMERIC_SUB, {MakeCall(F_NUMERIC_MUL, {count, squares}),
                                            MakeCall(F_NUMERIC_MUL, {sum, sum})});
    Expr* divisor = MakeCall(
        F_NUMERIC_MUL,
        {count, is_of_sample ? MakeCall(F_NUMERIC_SUB, {count, NumericConstant(1)}) : count});
    Expr* variance =
        MakeSharingChoice(MakeCall(F_NUMERIC_LE, {spread, NumericConstant(0)}), NumericConstant(0),
                          MakeCall(F_NUMERIC_DIV, {spread, divisor}));
    return MakeSharingChoice(
        MakeCall(F_INT8GT, {rows, MakeValue(INT8OID, Int64GetDatum(is_of_sample ? 1 : 0))}),
        takes_root ? RootOf(variance) : variance, nullptr);
  });
}

}  // namespace columnar
