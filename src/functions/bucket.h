// One description for every spelling of "the bucket that a value falls into".
#pragma once

#include <cstdint>

#include "pg/postgres.h"

namespace columnar {

// How the axis is cut.
enum class BucketGrid : uint8_t {
  kFixed,     // every `width` from `origin`, rounding down
  kMonths,    // every `width` calendar months from month `origin` (0 is January 2000)
  kIntegers,  // every `width` from `origin`, rounding down or toward zero
};

// How a time zone takes part. With one, the grid is laid over local time.
enum class BucketZoneRule : uint8_t {
  kNone,
  kKeepOffset,     // the start keeps the value's UTC offset: date_trunc up to 'hour'
  kResolveOffset,  // the start is a local time, converted as AT TIME ZONE does
  kEntry,          // the start is when the clocks entered the bucket (see EntryInto): time_bucket
  kStayLocal,      // the start is a local time, and is left so: only from LookThroughTimeZone
};

// What the expression returns, and so what a bucket's key is.
enum class BucketForm : uint8_t {
  kTimestamp,     // the start; the key is that timestamp
  kEpochNumeric,  // the start in seconds since 1970; the key is the start as a timestamp
  kDate,          // the local day; the key is that date
  kInteger,       // the key itself
  kFloat8,        // the key as a float8
};

// Plain data that points into the expression it was made from.
struct Bucket {
  Expr* expression = nullptr;    // the whole bucket expression
  Expr* source = nullptr;        // the part of it that is bucketed
  Oid source_type = InvalidOid;  // timestamp, timestamptz, int2, int4 or int8
  Oid result_type = InvalidOid;
  BucketGrid grid = BucketGrid::kFixed;
  BucketZoneRule zone_rule = BucketZoneRule::kNone;
  BucketForm form = BucketForm::kTimestamp;
  bool uses_session_zone = false;   // `zone` came from the TimeZone setting
  bool rounds_toward_zero = false;  // kIntegers: as division does; the origin is then 0
  int scale = 0;                    // kEpochNumeric: digits after the result's decimal point
  int64_t width = 0;                // positive; microseconds, months or the integer's own unit
  int64_t origin = 0;
  pg_tz* zone = nullptr;  // null exactly when zone_rule is kNone; a zone always at UTC is left out
};

// Recognises, with constant widths, origins and zones, before or after constant folding:
//
//   date_trunc(unit, t [, zone])    date_bin(width, t, origin)    time_bucket(width, t, ...)
//   floor(extract(epoch from t) / n) * n    floor(c / n) * n    (c / n) * n    t::date
//
// Arguments that would make the expression fail are not recognised, so it still fails in its own
// time. `session_zone` stands for the TimeZone setting: when `uses_session_zone` comes back set,
// a cached plan must recognise the expression again at execution. May raise PostgreSQL errors.
bool RecognizeBucket(Expr* expression, Bucket* bucket, pg_tz* session_zone = session_timezone);

// Restates a bucket of `t AT TIME ZONE 'zone'` or `t::timestamp` as one of the timestamptz t.
void LookThroughTimeZone(Bucket* bucket, pg_tz* session_zone);

// Whether version 1 put some times into other buckets than this does: those near a change of the
// clocks, for time_bucket with a zone.
inline bool DiffersFromVersion1(const Bucket& bucket) {
  long offset = 0;
  return bucket.zone_rule == BucketZoneRule::kEntry &&
         !pg_get_timezone_offset(bucket.zone, &offset);
}

// A copy of the bucket's expression, applied to another value of the source's type.
Expr* ApplyBucket(const Bucket& bucket, Expr* value);

}  // namespace columnar
