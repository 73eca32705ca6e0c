#pragma once

// A view's time key as a number, so that marks, scans and retention can speak of spans of time
// whatever the key's type.

#include <algorithm>
#include <cstdint>

#include "pg/postgres.h"

namespace columnar::views {

// Times are microseconds from PostgreSQL's epoch, but for these.
inline constexpr int64_t kNoTime = INT64_MIN;  // NULL, or a view without a time key
inline constexpr int64_t kTimeBeforeAll = INT64_MIN + 1;
inline constexpr int64_t kTimeAfterAll = INT64_MAX;

// Both ends are included.
struct TimeSpan {
  int64_t from = INT64_MAX;
  int64_t to = INT64_MIN;

  static TimeSpan All() { return {kNoTime, kTimeAfterAll}; }
  // The finite times before `end`.
  static TimeSpan Before(int64_t end) {
    return end > kTimeBeforeAll + 1 ? TimeSpan{kTimeBeforeAll + 1, end - 1} : TimeSpan{};
  }

  bool IsEmpty() const { return from > to; }
  bool Contains(int64_t time) const { return from <= time && time <= to; }
  void Cover(TimeSpan other) {
    if (!other.IsEmpty()) *this = {std::min(from, other.from), std::max(to, other.to)};
  }
  TimeSpan Intersection(TimeSpan other) const {
    return {std::max(from, other.from), std::min(to, other.to)};
  }
  // Earlier by `before` and later by `after`. An end that is not finite stays as it is.
  TimeSpan Widened(int64_t before, int64_t after) const;
  bool operator==(const TimeSpan&) const = default;
};

// `spans` are TimeSpans.
bool OverlapsAny(const List* spans, TimeSpan span);

struct TimeAxis {
  Oid type;     // of the key; InvalidOid if the view has no time key
  Var* source;  // the column that the key is a bucket of, or null
  // A row's own time is at least key - slack, and at most key + width + slack.
  int64_t width;
  int64_t slack;
};

bool IsTimeType(Oid type);
// Whether it is a time or a bucket of time.
bool CanBeTimeKey(Expr* key);
TimeAxis AxisOf(Expr* key, pg_tz* zone);

// `type` is timestamp, timestamptz, date, or numeric for seconds since 1970.
int64_t TimeOfValue(Oid type, Datum value, bool is_null);

struct TimeBounds {
  NullableDatum lowest;
  NullableDatum highest;
};

// Values of `type` that enclose `span`; null where it is open. Both are null if it has kNoTime.
TimeBounds BoundsOf(Oid type, TimeSpan span);

// Conditions on `value` that hold for every time in `span`.
List* SpanConditions(const Expr* value, TimeSpan span);
// For a span of finite times: likewise, and they hold for neither NULL nor -infinity.
List* ExactSpanConditions(const Expr* value, TimeSpan span);

}  // namespace columnar::views
