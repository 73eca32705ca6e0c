#include "views/definition/time_axis.h"

#include "functions/bucket.h"
#include "pg/nodes.h"

namespace columnar::views {
namespace {

constexpr int64_t kUnixEpochTime = (UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY;
// More than any zone is away from UTC, or has ever jumped.
constexpr int64_t kZoneSlack = 26 * USECS_PER_HOUR;
// Between these, a bound can be of any of the time types.
constexpr int64_t kEarliestBound = MIN_TIMESTAMP;
constexpr int64_t kLatestBound = INT64_MAX / 2;

bool RecognizeTimeBucket(Expr* key, Bucket* bucket, pg_tz* zone) {
  return RecognizeBucket(key, bucket, zone) && IsTimeType(bucket->source_type) &&
         (IsTimeType(TypeOf(key)) ||
          (bucket->form == BucketForm::kEpochNumeric && TypeOf(key) == NUMERICOID));
}

int64_t TimeOfSeconds(Datum seconds) {
  const double rough = DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, seconds));
  constexpr double kMostSeconds = 9e12;
  if (!(rough < kMostSeconds)) return kTimeAfterAll;
  if (rough < -kMostSeconds / 2) return kTimeBeforeAll;
  const Datum microseconds =
      DirectFunctionCall2(numeric_mul, seconds, NumericGetDatum(int64_to_numeric(USECS_PER_SEC)));
  return DatumGetInt64(DirectFunctionCall1(numeric_int8, microseconds)) + kUnixEpochTime;
}

Datum ValueAt(Oid type, int64_t time, bool round_up) {
  if (type == NUMERICOID)
    return NumericGetDatum(int64_div_fast_to_numeric(time - kUnixEpochTime, 6));
  if (type != DATEOID) return TimestampGetDatum(time);
  const int64_t rest = time % USECS_PER_DAY;
  const int64_t day = time / USECS_PER_DAY + (round_up && rest > 0) - (!round_up && rest < 0);
  return DateADTGetDatum(static_cast<DateADT>(day));
}

}  // namespace

TimeSpan TimeSpan::Widened(int64_t before, int64_t after) const {
  TimeSpan wide = *this;
  if (IsEmpty()) return wide;
  if (from > kTimeBeforeAll && from != kTimeAfterAll &&
      (pg_sub_s64_overflow(from, before, &wide.from) || wide.from == kNoTime)) {
    wide.from = kTimeBeforeAll;
  }
  if (to > kTimeBeforeAll && pg_add_s64_overflow(to, after, &wide.to)) wide.to = kTimeAfterAll;
  return wide;
}

bool OverlapsAny(const List* spans, TimeSpan span) {
  for (const TimeSpan* other : Each<TimeSpan*>(spans)) {
    if (!other->Intersection(span).IsEmpty()) return true;
  }
  return false;
}

bool IsTimeType(Oid type) {
  return type == TIMESTAMPTZOID || type == TIMESTAMPOID || type == DATEOID;
}

bool CanBeTimeKey(Expr* key) {
  Bucket bucket;
  return IsTimeType(TypeOf(key)) || RecognizeTimeBucket(key, &bucket, session_timezone);
}

TimeAxis AxisOf(Expr* key, pg_tz* zone) {
  TimeAxis axis = {TypeOf(key), nullptr, TypeOf(key) == DATEOID ? USECS_PER_DAY : 0, 0};
  Expr* source = key;
  if (Bucket bucket; RecognizeTimeBucket(key, &bucket, zone)) {
    constexpr int64_t kLongestMonth = 31 * USECS_PER_DAY;
    if (pg_mul_s64_overflow(bucket.width, bucket.grid == BucketGrid::kMonths ? kLongestMonth : 1,
                            &axis.width) ||
        axis.width > kLatestBound) {
      axis.width = kLatestBound;
    }
    if (bucket.zone_rule == BucketZoneRule::kResolveOffset ||
        bucket.zone_rule == BucketZoneRule::kEntry) {
      axis.slack = kZoneSlack;
    }
    source = bucket.source;
  }
  if (IsA(source, Var) && IsTimeType(TypeOf(source))) axis.source = castNode(Var, source);
  return axis;
}

int64_t TimeOfValue(Oid type, Datum value, bool is_null) {
  if (is_null) return kNoTime;
  if (type == NUMERICOID) {
    // Scans ask for each state, and have no memory of their own for it.
    MemoryContext outer = MemoryContextSwitchTo(
        AllocSetContextCreate(CurrentMemoryContext, "time of a state", ALLOCSET_SMALL_SIZES));
    const int64_t time = TimeOfSeconds(value);
    MemoryContextDelete(MemoryContextSwitchTo(outer));
    return time;
  }
  if (type != DATEOID) return std::max<int64_t>(DatumGetTimestamp(value), kTimeBeforeAll);
  int64_t time = 0;
  if (!pg_mul_s64_overflow(DatumGetDateADT(value), USECS_PER_DAY, &time)) return time;
  return DatumGetDateADT(value) < 0 ? kTimeBeforeAll : kTimeAfterAll;
}

TimeBounds BoundsOf(Oid type, TimeSpan span) {
  TimeBounds bounds = {{0, true}, {0, true}};
  if (span.from == kNoTime) return bounds;
  if (span.from >= kEarliestBound) {
    bounds.lowest = {ValueAt(type, std::min(span.from, kLatestBound), true), false};
  }
  if (span.to <= kLatestBound) {
    bounds.highest = {ValueAt(type, std::max(span.to, kEarliestBound), false), false};
  }
  return bounds;
}

List* SpanConditions(const Expr* value, TimeSpan span) {
  const TimeBounds bounds = BoundsOf(TypeOf(value), span);
  List* conditions = NIL;
  if (!bounds.lowest.isnull) {
    conditions = ListOf({MakeComparison(value, BTGreaterEqualStrategyNumber, bounds.lowest.value)});
  }
  if (!bounds.highest.isnull) {
    conditions =
        lappend(conditions, MakeComparison(value, BTLessEqualStrategyNumber, bounds.highest.value));
  }
  return conditions;
}

List* ExactSpanConditions(const Expr* value, TimeSpan span) {
  List* conditions = SpanConditions(value, span);
  if (span.from >= kEarliestBound) return conditions;
  Datum earliest =
      TypeOf(value) == DATEOID ? DateADTGetDatum(DATEVAL_NOBEGIN) : TimestampGetDatum(DT_NOBEGIN);
  if (TypeOf(value) == NUMERICOID) earliest = ValueAt(NUMERICOID, kEarliestBound, false);
  return lappend(conditions, MakeComparison(value, BTGreaterStrategyNumber, earliest));
}

}  // namespace columnar::views
