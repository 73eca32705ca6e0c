// The range of times, or of integers, that a query's filter asks for.
#pragma once

#include <cstdint>

#include "pg/postgres.h"

namespace columnar::rewrite {

// Both ends are included. For timestamps the defaults are the infinities.
struct TimeRange {
  int64_t first = PG_INT64_MIN;
  int64_t last = PG_INT64_MAX;

  bool IsEmpty() const { return first > last; }
  bool Contains(const TimeRange& other) const { return first <= other.first && other.last <= last; }
};

// A filter that compares the time with a value that is the same for every row.
struct TimeBound {
  int strategy;  // btree's, with the time on the left
  Expr* value;
  Expr* comparison;  // the whole of it
};

bool RecognizeTimeBound(Expr* filter, const Expr* time, TimeBound* bound);

// What bounds let through. The two ranges differ only where a timestamp is compared with a
// timestamptz near a change of the clocks, which reorders them.
struct AskedRange {
  TimeRange surely;
  TimeRange possibly;

  // Starts with every value of the time's type.
  explicit AskedRange(Oid time_type);

  void Narrow(int strategy, Oid value_type, Datum value, bool is_null);

 private:
  Oid time_type_;
};

// A value of one of the types that Bucket::source_type lists.
Datum TimeDatum(Oid time_type, int64_t time);

// Further than this from a change of offset, local times and instants are in the same order.
inline constexpr int64_t kClockChangeReach = 2 * USECS_PER_DAY;

bool IsNearClockChange(pg_tz* zone, int64_t time);

}  // namespace columnar::rewrite
