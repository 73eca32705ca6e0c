#pragma once

// The six types whose gaps can be filled, as 64-bit numbers: a date counts as its midnight.

#include "base/error.h"
#include "functions/integer_datum.h"

namespace columnar::gapfill {

// The SQL type of those numbers.
inline Oid SeriesTypeOf(Oid time_type) {
  time_type = getBaseType(time_type);
  if (IsIntegerType(time_type)) return INT8OID;
  return time_type == DATEOID ? TIMESTAMPOID : time_type;
}

// The type of an argument that is declared as any type. Throws unless it is one of the six.
inline Oid TimeTypeOfArgument(FunctionCallInfo fcinfo, int index) {
  const Oid type = get_fn_expr_argtype(fcinfo->flinfo, index);
  if (!IsIntegerType(type) && type != DATEOID && type != TIMESTAMPOID && type != TIMESTAMPTZOID) {
    throw Error(ERRCODE_DATATYPE_MISMATCH, "gaps can be filled only in times and integers");
  }
  return type;
}

// Jumps.
inline int64_t PositionOfTime(Datum time, Oid type) {
  return IntegerOfDatum(type == DATEOID ? DirectFunctionCall1(date_timestamp, time) : time, type);
}

// Jumps.
inline Datum TimeAtPosition(int64_t position, Oid type) {
  const Datum time = DatumOfInteger(position, type);
  return type == DATEOID ? DirectFunctionCall1(timestamp_date, time) : time;
}

}  // namespace columnar::gapfill
