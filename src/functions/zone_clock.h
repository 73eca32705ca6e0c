// What the clocks of a time zone show, and where that makes a bucket start.
#pragma once

#include <cstdint>

#include "pg/postgres.h"

namespace columnar {

// Further than this from a change of offset, a local time is neither skipped nor repeated.
inline constexpr int64_t kAmbiguityMargin = 2 * USECS_PER_DAY;

// A stretch of time with one UTC offset.
struct OffsetSpan {
  int64_t first = 0;
  int64_t last = -1;   // included
  int64_t offset = 0;  // microseconds that local time is ahead of UTC
};

// The span from `time` up to the zone's next change of offset. A null zone is UTC.
OffsetSpan OffsetSpanFrom(pg_tz* zone, int64_t time);

// What the zone's clocks show at a finite `time`.
int64_t ToLocalTime(int64_t time, pg_tz* zone);

// The local times from `start` up to, but without, `end`.
struct LocalBucket {
  int64_t start;
  int64_t end;
};

// When the clocks last entered `bucket`, in which they are at `time`: by reaching its start, by
// being put into it, or by being put back from its very end to its start. So a repeated hour is two
// buckets, a day whose midnight is repeated is one, and no bucket starts after `time`.
int64_t EntryInto(const LocalBucket& bucket, int64_t time, pg_tz* zone);

}  // namespace columnar
