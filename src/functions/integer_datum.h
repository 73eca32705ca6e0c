// The three integer types, widened to 64 bits.
#pragma once

#include <cstdint>

#include "pg/postgres.h"

namespace columnar {

inline bool IsIntegerType(Oid type) {
  return type == INT2OID || type == INT4OID || type == INT8OID;
}

inline int64_t IntegerOfDatum(Datum value, Oid type) {
  if (type == INT2OID) return DatumGetInt16(value);
  return type == INT4OID ? DatumGetInt32(value) : DatumGetInt64(value);
}

inline Datum DatumOfInteger(int64_t value, Oid type) {
  if (type == INT2OID) return Int16GetDatum(static_cast<int16>(value));
  return type == INT4OID ? Int32GetDatum(static_cast<int32>(value)) : Int64GetDatum(value);
}

inline int64_t LeastIntegerOf(Oid type) {
  if (type == INT2OID) return PG_INT16_MIN;
  return type == INT4OID ? PG_INT32_MIN : PG_INT64_MIN;
}

}  // namespace columnar
