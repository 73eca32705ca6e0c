#include "functions/time_bucket.h"

#include <cstring>

#include "functions/calendar.h"
#include "pg/compat_rewrite.h"
#include "pg/guard.h"

namespace columnar {
namespace {

[[noreturn]] void ThrowBucketOutOfRange() {
  throw Error(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE, "timestamp out of range");
}

// The width in microseconds, or 0 when it is in months.
int64_t CheckedWidth(const Interval& width) {
  if (width.month != 0 && (width.day != 0 || width.time != 0)) {
    throw Error(ERRCODE_FEATURE_NOT_SUPPORTED, "bucket width cannot mix months with days or time")
        .Hint("Use whole months, or give the width in days.");
  }
  int64_t length = 0;
  if (!FixedLength(width, &length)) {
    throw Error(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE, "bucket width is out of range");
  }
  if (width.month <= 0 && length <= 0) {
    throw Error(ERRCODE_INVALID_PARAMETER_VALUE, "bucket width must be greater than zero");
  }
  return length;
}

int64_t CheckedOrigin(int64_t origin) {
  if (TIMESTAMP_NOT_FINITE(origin)) {
    throw Error(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE, "bucket origin must be finite");
  }
  return origin;
}

int64_t BucketStart(const Interval& width, int64_t time, int64_t origin) {
  const int64_t length = CheckedWidth(width);
  if (TIMESTAMP_NOT_FINITE(time)) return time;
  if (length == 0) {
    int64_t month = MonthOf(time);
    month -= FloorModulo(month - MonthOf(origin), width.month);
    if (month <= MonthOf(MIN_TIMESTAMP)) ThrowBucketOutOfRange();
    return StartOfMonth(month);
  }
  // The remainders are taken apart because time - origin can overflow.
  int64_t past_start = FloorModulo(time, length) - FloorModulo(origin, length);
  if (past_start < 0) past_start += length;
  int64_t start = 0;
  if (__builtin_sub_overflow(time, past_start, &start) || !IS_VALID_TIMESTAMP(start)) {
    ThrowBucketOutOfRange();
  }
  return start;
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
    last->zone = FindTimeZone(name);
    if (last->zone == nullptr) {
      throw Error(ERRCODE_INVALID_PARAMETER_VALUE, Format("time zone \"%s\" not recognized", name));
    }
    strlcpy(last->name, name, sizeof(last->name));
  }
  return last->zone;
}

}  // namespace

int64_t ToLocalTime(int64_t time, pg_tz* zone) {
  const pg_time_t second = FloorQuotient(time, USECS_PER_SEC) + kUnixEpochSeconds;
  return time + pg_localtime(&second, zone)->tm_gmtoff * USECS_PER_SEC;
}

bool IsTimestampBucketFunction(Oid function) {
  HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
  if (!HeapTupleIsValid(row)) return false;
  bool ours = false;
  if (strcmp(NameStr(reinterpret_cast<Form_pg_proc>(GETSTRUCT(row))->proname), "time_bucket") ==
      0) {
    bool is_null = false;
    const char* symbol =
        TextDatumGetCString(SysCacheGetAttr(PROCOID, row, Anum_pg_proc_prosrc, &is_null));
    ours = strcmp(symbol, "columnar_time_bucket") == 0 ||
           strcmp(symbol, "columnar_time_bucket_in_zone") == 0;
  }
  ReleaseSysCache(row);
  return ours;
}

COLUMNAR_SQL_FUNCTION(columnar_time_bucket) {
  const int64_t origin = PG_NARGS() > 2 ? CheckedOrigin(PG_GETARG_TIMESTAMP(2)) : kFirstMonday;
  PG_RETURN_TIMESTAMP(BucketStart(*PG_GETARG_INTERVAL_P(0), PG_GETARG_TIMESTAMP(1), origin));
}

COLUMNAR_SQL_FUNCTION(columnar_time_bucket_in_zone) {
  const Interval& width = *PG_GETARG_INTERVAL_P(0);
  const int64_t time = PG_GETARG_TIMESTAMPTZ(1);
  pg_tz* zone = ZoneArgument(fcinfo, 2);
  const int64_t origin =
      PG_NARGS() > 3 ? ToLocalTime(CheckedOrigin(PG_GETARG_TIMESTAMPTZ(3)), zone) : kFirstMonday;
  if (TIMESTAMP_NOT_FINITE(time)) PG_RETURN_TIMESTAMPTZ(BucketStart(width, time, origin));

  const int64_t local_start = BucketStart(width, ToLocalTime(time, zone), origin);
  pg_tm fields{};
  fsec_t fraction = 0;
  if (timestamp2tm(local_start, nullptr, &fields, &fraction, nullptr, nullptr) != 0) {
    ThrowBucketOutOfRange();
  }
  const int64_t start = local_start + DetermineTimeZoneOffset(&fields, zone) * USECS_PER_SEC;
  if (!IS_VALID_TIMESTAMP(start)) ThrowBucketOutOfRange();
  PG_RETURN_TIMESTAMPTZ(start);
}

COLUMNAR_SQL_FUNCTION(columnar_time_bucket_date) {
  const Interval& width = *PG_GETARG_INTERVAL_P(0);
  if (CheckedWidth(width) % USECS_PER_DAY != 0) {
    throw Error(ERRCODE_INVALID_PARAMETER_VALUE, "bucket width for dates must be whole days");
  }
  const auto midnight = [&](int argument) {
    return DatumGetTimestamp(DirectFunctionCall1(date_timestamp, PG_GETARG_DATUM(argument)));
  };
  const int64_t origin = PG_NARGS() > 2 ? CheckedOrigin(midnight(2)) : kFirstMonday;
  return DirectFunctionCall1(timestamp_date,
                             TimestampGetDatum(BucketStart(width, midnight(1), origin)));
}

}  // namespace columnar
