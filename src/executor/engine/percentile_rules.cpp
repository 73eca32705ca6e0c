#include "executor/engine/percentile_rules.h"

#include "executor/expression_shapes.h"
#include "pg/guard.h"

namespace columnar {
namespace {

using PercentilePart = Percentile::Part;
using FractionLowering = Expr*(const AggregateUse& use, AggregateCalls& calls, double fraction);

Expr* NullLike(Oid type, Oid collation) {
  return pg::Call([&] { return AsExpr(makeNullConst(type, -1, collation)); });
}

Expr* DiscreteAt(const AggregateUse& use, AggregateCalls& calls, double fraction) {
  const Oid type = pg::Call([&] { return TypeOf(use.argument()); });
  return calls.ResultOfPercentile(use, use.argument(), {fraction, PercentilePart::kDiscrete}, type);
}

// Numbers keep their order as doubles, so only the two that are found need converting.
Expr* WithoutFloatCast(Expr* value) {
  const FunctionCall cast(value);
  const bool is_cast = cast.function == F_FLOAT8_INT2 || cast.function == F_FLOAT8_INT4 ||
                       cast.function == F_FLOAT8_INT8;
  return is_cast ? cast.argument(0) : value;
}

Expr* ContinuousAt(const AggregateUse& use, AggregateCalls& calls, double fraction) {
  Expr* value = WithoutFloatCast(use.argument());
  const auto part = [&](PercentilePart wanted, Oid type) {
    return calls.ResultOfPercentile(use, value, {fraction, wanted}, type);
  };
  if (ColumnTypeOf(use.argument()).kind == ValueKind::kFloat64) {
    return part(PercentilePart::kInterpolated, FLOAT8OID);
  }
  Expr* lower = part(PercentilePart::kLower, INTERVALOID);
  Expr* upper = part(PercentilePart::kUpper, INTERVALOID);
  Expr* proportion = part(PercentilePart::kProportion, FLOAT8OID);
  return pg::Call([&] {
    Expr* between = MakeCall(
        F_INTERVAL_PL,
        {MakeCall(F_INTERVAL_MUL, {MakeCall(F_INTERVAL_MI, {upper, lower}), proportion}), lower});
    return MakeSharingChoice(
        MakeCall(F_FLOAT8EQ, {proportion, MakeValue(FLOAT8OID, Float8GetDatum(0))}), lower,
        between);
  });
}

// An array of the percentiles, or NULL if there are no rows.
Expr* ArrayAt(const AggregateUse& use, AggregateCalls& calls, Datum fractions,
              FractionLowering* lower) {
  Datum* values = nullptr;
  bool* nulls = nullptr;
  int count = 0;
  ArrayExpr* array = pg::Call([&] {
    deconstruct_array(DatumGetArrayTypeP(fractions), FLOAT8OID, sizeof(double), true,
                      TYPALIGN_DOUBLE, &values, &nulls, &count);
    ArrayExpr* made = makeNode(ArrayExpr);
    made->array_typeid = use.type;
    made->element_typeid = TypeOf(use.argument());
    made->array_collid = exprCollation(AsNode(use.argument()));
    return made;
  });
  for (int i = 0; i < count; ++i) {
    Expr* element = nulls[i] ? NullLike(array->element_typeid, array->array_collid)
                             : lower(use, calls, DatumGetFloat8(values[i]));
    pg::Call([&] { array->elements = lappend(array->elements, element); });
  }
  Expr* any = calls.ResultOfPercentile(
      use, lower == ContinuousAt ? WithoutFloatCast(use.argument()) : use.argument(),
      {0, PercentilePart::kProportion}, FLOAT8OID);
  return pg::Call([&] {
    NullTest* has_rows = castNode(NullTest, MakeNullTest(any, IS_NOT_NULL));
    has_rows->arg = any;
    return MakeSharingChoice(AsExpr(has_rows), AsExpr(array), nullptr);
  });
}

Expr* LowerPercentile(const AggregateUse& use, AggregateCalls& calls, FractionLowering* lower) {
  Expr* direct = ExprAt(use.direct_arguments, 0);
  const NullableDatum fraction = calls.compiler().Evaluate(direct);
  if (fraction.isnull) return NullLike(use.type, use.collation);
  if (ColumnTypeOf(direct).kind != ValueKind::kFloat64)
    return ArrayAt(use, calls, fraction.value, lower);
  return lower(use, calls, DatumGetFloat8(fraction.value));
}

}  // namespace

Expr* LowerDiscretePercentile(const AggregateUse& use, AggregateCalls& calls) {
  return LowerPercentile(use, calls, DiscreteAt);
}
Expr* LowerContinuousPercentile(const AggregateUse& use, AggregateCalls& calls) {
  return LowerPercentile(use, calls, ContinuousAt);
}

const char* ObstacleToPercentile(const AggregateUse& use) {
  Expr* direct = ExprAt(use.direct_arguments, 0);
  if (DependsOnRow(direct)) return "a percentile's fraction depends on the group";
  if (TypeOf(direct) == FLOAT8OID) return nullptr;
  constexpr int kMostFractions = 128;
  static constexpr char kOddFractions[] = "a percentile's fractions are not a short constant list";
  if (!IsA(direct, Const)) return kOddFractions;
  if (castNode(Const, direct)->constisnull) return nullptr;
  ArrayType* array = DatumGetArrayTypeP(castNode(Const, direct)->constvalue);
  const bool is_list =
      ARR_NDIM(array) == 1 && ARR_LBOUND(array)[0] == 1 && ARR_DIMS(array)[0] <= kMostFractions;
  return is_list && !type_is_array(TypeOf(use.argument())) ? nullptr : kOddFractions;
}

}  // namespace columnar
