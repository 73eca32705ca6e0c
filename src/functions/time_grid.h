// The arithmetic of time_bucket.
#pragma once

#include <cstdint>

#include "functions/calendar.h"
#include "functions/zone_clock.h"
#include "pg/postgres.h"

namespace columnar {

// Cuts timestamps into buckets. It owns nothing. Bad arguments and results out of range throw.
class TimeGrid {
 public:
  // `origin` is a local time, and a null `zone` is UTC.
  explicit TimeGrid(const Interval& width, pg_tz* zone = nullptr, int64_t origin = kFirstMonday,
                    const Interval& offset = {});

  // The start of the bucket that holds `time`; an infinite time is its own.
  int64_t StartOf(int64_t time) const;
  // The start of the bucket after the one that holds a finite `time`; infinity if there is none.
  int64_t StartAfter(int64_t time) const;

  void RequireWholeDays() const;

 private:
  LocalBucket Around(int64_t local) const;

  pg_tz* zone_;
  int64_t months_;
  int64_t length_ = 0;  // in microseconds, unless the width is in months
  int64_t origin_month_ = 0;
  int64_t shift_ = 0;  // of every start, in microseconds
};

// How far `value` is into its bucket, where one starts at `origin`. `width` must be positive.
constexpr int64_t DistanceIntoBucket(int64_t value, int64_t origin, int64_t width) {
  // The remainders are taken apart because value - origin can overflow.
  const int64_t distance = FloorModulo(value, width) - FloorModulo(origin, width);
  return distance < 0 ? distance + width : distance;
}

// time_bucket of an integer whose type starts at `least`, as its lowest bucket does too.
constexpr int64_t StartOfIntegerBucket(int64_t value, int64_t origin, int64_t width,
                                       int64_t least) {
  const int64_t distance = DistanceIntoBucket(value, origin, width);
  return value < least + distance ? least : value - distance;
}

void RequirePositiveWidth(int64_t width);

}  // namespace columnar
