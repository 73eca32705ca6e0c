#include "functions/time_bucket.h"

#include <cstring>

#include "functions/integer_datum.h"
#include "functions/time_grid.h"
#include "pg/compat_rewrite.h"
#include "pg/function_catalog.h"
#include "pg/guard.h"

namespace columnar {
namespace {

int64_t CheckedOrigin(int64_t origin) {
  if (TIMESTAMP_NOT_FINITE(origin)) {
    throw Error(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE, "bucket origin must be finite");
  }
  return origin;
}

int64_t MidnightOf(Datum date) {
  return DatumGetTimestamp(DirectFunctionCall1(date_timestamp, date));
}

Datum BucketOfDate(const TimeGrid& grid, Datum date) {
  grid.RequireWholeDays();
  return DirectFunctionCall1(timestamp_date, TimestampGetDatum(grid.StartOf(MidnightOf(date))));
}

Datum BucketOfInteger(FunctionCallInfo fcinfo, Oid type) {
  const auto argument = [&](int index) { return IntegerOfDatum(PG_GETARG_DATUM(index), type); };
  RequirePositiveWidth(argument(0));
  return DatumOfInteger(StartOfIntegerBucket(argument(1), PG_NARGS() > 2 ? argument(2) : 0,
                                             argument(0), LeastIntegerOf(type)),
                        type);
}

[[noreturn]] void RefuseTimeType(Oid type, const char* hint) {
  const char* name = format_type_be(type);
  throw Error(ERRCODE_DATATYPE_MISMATCH, Format("time_bucket cannot take type %s here", name))
      .Hint(hint);
}

// Looking a zone up costs more than the bucket does, so a call site remembers its last one.
pg_tz* ZoneArgument(FunctionCallInfo fcinfo, int argument) {
  struct LastZone {
    char name[TZ_STRLEN_MAX + 1];
    pg_tz* zone;
  };
  FmgrInfo* site = fcinfo->flinfo;
  if (site->fn_extra == nullptr) {
    site->fn_extra = MemoryContextAllocZero(site->fn_mcxt, sizeof(LastZone));
  }
  auto* last = static_cast<LastZone*>(site->fn_extra);
  char name[sizeof(last->name)];
  text_to_cstring_buffer(PG_GETARG_TEXT_PP(argument), name, sizeof(name));
  if (last->zone == nullptr || strcmp(name, last->name) != 0) {
    last->zone = ZoneNamed(PG_GETARG_TEXT_PP(argument));
    strlcpy(last->name, name, sizeof(last->name));
  }
  return last->zone;
}

}  // namespace

pg_tz* ZoneNamed(const text* name) {
  char written[TZ_STRLEN_MAX + 1];
  text_to_cstring_buffer(name, written, sizeof written);
  pg_tz* zone = FindTimeZone(written);
  if (zone == nullptr) {
    throw Error(ERRCODE_INVALID_PARAMETER_VALUE,
                Format("time zone \"%s\" not recognized", written));
  }
  return zone;
}

bool IsBucketFunction(Oid function) {
  return pg::CSymbolOf(function).starts_with("columnar_time_bucket");
}

COLUMNAR_SQL_FUNCTION(columnar_time_bucket) {
  const int64_t origin = PG_NARGS() > 2 ? CheckedOrigin(PG_GETARG_TIMESTAMP(2)) : kFirstMonday;
  const TimeGrid grid(*PG_GETARG_INTERVAL_P(0), nullptr, origin);
  PG_RETURN_TIMESTAMP(grid.StartOf(PG_GETARG_TIMESTAMP(1)));
}

COLUMNAR_SQL_FUNCTION(columnar_time_bucket_date) {
  const int64_t origin =
      PG_NARGS() > 2 ? CheckedOrigin(MidnightOf(PG_GETARG_DATUM(2))) : kFirstMonday;
  return BucketOfDate(TimeGrid(*PG_GETARG_INTERVAL_P(0), nullptr, origin), PG_GETARG_DATUM(1));
}

// (width, time, offset)
COLUMNAR_SQL_FUNCTION(columnar_time_bucket_offset) {
  const TimeGrid grid(*PG_GETARG_INTERVAL_P(0), nullptr, kFirstMonday, *PG_GETARG_INTERVAL_P(2));
  const Oid type = get_fn_expr_argtype(fcinfo->flinfo, 1);
  if (type == DATEOID) return BucketOfDate(grid, PG_GETARG_DATUM(1));
  if (type != TIMESTAMPTZOID && type != TIMESTAMPOID) {
    RefuseTimeType(type, "Cast it to timestamptz, timestamp or date.");
  }
  PG_RETURN_TIMESTAMP(grid.StartOf(PG_GETARG_TIMESTAMP(1)));
}

// (width, time, zone [, origin [, offset]]). The longest form is not strict: its last two may be
// NULL, for none.
COLUMNAR_SQL_FUNCTION(columnar_time_bucket_in_zone) {
  if (PG_ARGISNULL(0) || PG_ARGISNULL(1) || PG_ARGISNULL(2)) PG_RETURN_NULL();
  const auto has = [&](int index) { return index < PG_NARGS() && !PG_ARGISNULL(index); };
  pg_tz* zone = ZoneArgument(fcinfo, 2);
  const TimeGrid grid(
      *PG_GETARG_INTERVAL_P(0), zone,
      has(3) ? ToLocalTime(CheckedOrigin(PG_GETARG_TIMESTAMPTZ(3)), zone) : kFirstMonday,
      has(4) ? *PG_GETARG_INTERVAL_P(4) : Interval{});
  PG_RETURN_TIMESTAMPTZ(grid.StartOf(PG_GETARG_TIMESTAMPTZ(1)));
}

// (width, time, zone, offset)
COLUMNAR_SQL_FUNCTION(columnar_time_bucket_in_zone_offset) {
  const Oid type = get_fn_expr_argtype(fcinfo->flinfo, 1);
  if (type != TIMESTAMPTZOID) RefuseTimeType(type, "With a time zone, cast it to timestamptz.");
  const TimeGrid grid(*PG_GETARG_INTERVAL_P(0), ZoneArgument(fcinfo, 2), kFirstMonday,
                      *PG_GETARG_INTERVAL_P(3));
  PG_RETURN_TIMESTAMPTZ(grid.StartOf(PG_GETARG_TIMESTAMPTZ(1)));
}

COLUMNAR_SQL_FUNCTION(columnar_time_bucket_int2) { return BucketOfInteger(fcinfo, INT2OID); }
COLUMNAR_SQL_FUNCTION(columnar_time_bucket_int4) { return BucketOfInteger(fcinfo, INT4OID); }
COLUMNAR_SQL_FUNCTION(columnar_time_bucket_int8) { return BucketOfInteger(fcinfo, INT8OID); }

}  // namespace columnar
