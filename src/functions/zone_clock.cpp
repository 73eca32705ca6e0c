#include "functions/zone_clock.h"

#include <algorithm>

#include "base/assertion.h"
#include "functions/calendar.h"

namespace columnar {
namespace {

pg_time_t UnixSecondOf(int64_t time) {
  return FloorQuotient(time, USECS_PER_SEC) + kUnixEpochSeconds;
}

}  // namespace

OffsetSpan OffsetSpanFrom(pg_tz* zone, int64_t time) {
  OffsetSpan span{time, PG_INT64_MAX, 0};
  if (zone == nullptr) return span;
  const pg_time_t second = UnixSecondOf(time);
  long before = 0;
  long after = 0;
  int before_is_dst = 0;
  int after_is_dst = 0;
  pg_time_t change = 0;
  // At the very last change in a zone's table PostgreSQL overlooks the rule that continues it.
  for (const pg_time_t from : {second, second + 1}) {
    if (pg_next_dst_boundary(&from, &before, &before_is_dst, &change, &after, &after_is_dst, zone) >
        0) {
      if (change <= UnixSecondOf(PG_INT64_MAX)) {
        span.last = (change - kUnixEpochSeconds) * USECS_PER_SEC - 1;
      }
      break;
    }
  }
  // Before a zone's first change the two calls can disagree, and timestamps go by this one.
  span.offset = pg_localtime(&second, zone)->tm_gmtoff * USECS_PER_SEC;
  return span;
}

int64_t ToLocalTime(int64_t time, pg_tz* zone) {
  COLUMNAR_ASSERT(!TIMESTAMP_NOT_FINITE(time));
  const pg_time_t second = UnixSecondOf(time);
  return time + pg_localtime(&second, zone)->tm_gmtoff * USECS_PER_SEC;
}

int64_t EntryInto(const LocalBucket& bucket, int64_t time, pg_tz* zone) {
  OffsetSpan span = OffsetSpanFrom(zone, bucket.start - kAmbiguityMargin);
  int64_t entry = bucket.start - span.offset;
  while (span.last < time) {
    // No change in the middle of a long bucket can take the clocks out of it.
    const int64_t near_end = std::min(time, bucket.end - kAmbiguityMargin);
    if (span.last > bucket.start + kAmbiguityMargin && span.last < near_end) {
      span = OffsetSpanFrom(zone, near_end);
      continue;
    }
    const int64_t left_at = span.last + 1 + span.offset;
    span = OffsetSpanFrom(zone, span.last + 1);
    const int64_t put_to = span.first + span.offset;
    const bool stays_inside = left_at > bucket.start && left_at <= bucket.end &&
                              put_to >= bucket.start &&
                              (left_at != bucket.end || put_to != bucket.start);
    if (!stays_inside) entry = std::max(span.first, bucket.start - span.offset);
  }
  COLUMNAR_ASSERT(entry <= time);
  return entry;
}

}  // namespace columnar
