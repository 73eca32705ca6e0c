#include "functions/time_grid.h"

#include <algorithm>

#include "base/error.h"

namespace columnar {
namespace {

[[noreturn]] void ThrowBucketOutOfRange() {
  throw Error(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE, "timestamp out of range");
}

int64_t CheckedLength(const Interval& interval, const char* what) {
  int64_t length = 0;
  if (!FixedLength(interval, &length)) {
    throw Error(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE, Format("bucket %s is out of range", what));
  }
  return length;
}

// Later than any time by any clock, and safe to add an offset from UTC to.
constexpr int64_t kPastAllTimes = END_TIMESTAMP + 2 * kAmbiguityMargin;

int64_t SumUpToAllTimes(int64_t time, int64_t length) {
  int64_t sum = 0;
  return __builtin_add_overflow(time, length, &sum) ? kPastAllTimes : std::min(sum, kPastAllTimes);
}

}  // namespace

void RequirePositiveWidth(int64_t width) {
  if (width <= 0) {
    throw Error(ERRCODE_INVALID_PARAMETER_VALUE, "bucket width must be greater than zero");
  }
}

TimeGrid::TimeGrid(const Interval& width, pg_tz* zone, int64_t origin, const Interval& offset)
    : zone_(zone), months_(width.month), shift_(CheckedLength(offset, "offset")) {
  if (months_ != 0 && (width.day != 0 || width.time != 0)) {
    throw Error(ERRCODE_FEATURE_NOT_SUPPORTED, "bucket width cannot mix months with days or time")
        .Hint("Use whole months, or give the width in days.");
  }
  length_ = CheckedLength(width, "width");
  RequirePositiveWidth(months_ != 0 ? months_ : length_);
  if (months_ != 0) {
    origin_month_ = MonthOf(origin) + offset.month;
  } else if (offset.month != 0) {
    throw Error(ERRCODE_FEATURE_NOT_SUPPORTED,
                "bucket offset can have months only if the width has")
        .Hint("Give the offset in days.");
  } else {
    shift_ = DistanceIntoBucket(origin, -FloorModulo(shift_, length_), length_);
  }
}

void TimeGrid::RequireWholeDays() const {
  if (length_ % USECS_PER_DAY != 0) {
    throw Error(ERRCODE_INVALID_PARAMETER_VALUE, "bucket width for dates must be whole days");
  }
}

LocalBucket TimeGrid::Around(int64_t local) const {
  int64_t start = 0;
  if (months_ == 0) {
    if (__builtin_sub_overflow(local, DistanceIntoBucket(local, shift_, length_), &start) ||
        start < MIN_TIMESTAMP) {
      ThrowBucketOutOfRange();
    }
    return {start, SumUpToAllTimes(start, length_)};
  }
  int64_t unshifted = 0;
  if (__builtin_sub_overflow(local, shift_, &unshifted) || unshifted < MIN_TIMESTAMP) {
    ThrowBucketOutOfRange();
  }
  int64_t month = MonthOf(unshifted);
  month -= FloorModulo(month - origin_month_, months_);
  if (month <= MonthOf(MIN_TIMESTAMP) ||
      __builtin_add_overflow(StartOfMonth(month), shift_, &start) || start < MIN_TIMESTAMP) {
    ThrowBucketOutOfRange();
  }
  const bool is_last = month + months_ > MonthOf(END_TIMESTAMP);
  return {start, is_last ? kPastAllTimes : SumUpToAllTimes(StartOfMonth(month + months_), shift_)};
}

int64_t TimeGrid::StartOf(int64_t time) const {
  if (TIMESTAMP_NOT_FINITE(time)) return time;
  const int64_t start = zone_ == nullptr ? Around(time).start
                                         : EntryInto(Around(ToLocalTime(time, zone_)), time, zone_);
  if (!IS_VALID_TIMESTAMP(start)) ThrowBucketOutOfRange();
  return start;
}

int64_t TimeGrid::StartAfter(int64_t time) const {
  const int64_t start = StartOf(time);
  // A bucket ends where the clocks reach its end, or where they are changed.
  do {
    const OffsetSpan span = OffsetSpanFrom(zone_, time);
    time = std::min(Around(time + span.offset).end - span.offset - 1, span.last) + 1;
    if (time >= END_TIMESTAMP) return DT_NOEND;
  } while (StartOf(time) == start);
  return time;
}

}  // namespace columnar
