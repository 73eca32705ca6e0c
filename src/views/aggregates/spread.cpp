// Variance and standard deviation from a count, a sum and a sum of squares, with the digits that
// PostgreSQL's aggregates give.

#include "pg/guard.h"
#include "vector/numeric.h"

namespace columnar::views {
namespace {

Datum ProductOf(Datum left, Datum right) { return DirectFunctionCall2(numeric_mul, left, right); }

Datum NumericOf(int64_t value) { return NumericGetDatum(int64_to_numeric(value)); }

// At the scale of `value`, where sqrt() would choose its own.
Datum SquareRootAtSameScale(Datum value) {
  constexpr int kGuardDigits = 32;
  const Datum scale = DirectFunctionCall1(numeric_scale, value);
  const Datum padded =
      DirectFunctionCall2(numeric_round, value, Int32GetDatum(DatumGetInt32(scale) + kGuardDigits));
  return DirectFunctionCall2(numeric_round, DirectFunctionCall1(numeric_sqrt, padded), scale);
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_spread) {
  const int64_t count = PG_GETARG_INT64(0);
  const Datum sum = PG_GETARG_DATUM(1);
  const bool of_sample = PG_GETARG_BOOL(3);
  if (count <= (of_sample ? 1 : 0)) PG_RETURN_NULL();

  const Datum numerator = DirectFunctionCall2(
      numeric_sub, ProductOf(NumericOf(count), PG_GETARG_DATUM(2)), ProductOf(sum, sum));
  if (numeric_is_nan(DatumGetNumeric(numerator))) return numerator;
  CheckScaleOfSquares(DatumGetInt32(DirectFunctionCall1(numeric_scale, numerator)));
  if (DatumGetBool(DirectFunctionCall2(numeric_le, numerator, NumericOf(0)))) return NumericOf(0);
  const Datum variance = DirectFunctionCall2(
      numeric_div, numerator, ProductOf(NumericOf(count), NumericOf(count - (of_sample ? 1 : 0))));
  return PG_GETARG_BOOL(4) ? SquareRootAtSameScale(variance) : variance;
}

}  // namespace columnar::views
