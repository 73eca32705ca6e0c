// Calendar arithmetic on PostgreSQL's timestamps, free of errors and allocation.
#pragma once

#include <cstdint>

#include "base/assertion.h"
#include "pg/postgres.h"

namespace columnar {

inline constexpr int64_t kUnixEpochSeconds =
    int64_t{POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE} * SECS_PER_DAY;

// Monday, 3 January 2000: where weeks start, and time_bucket's default origin.
inline constexpr int64_t kFirstMonday = 2 * USECS_PER_DAY;

// `divisor` must be positive in both.
constexpr int64_t FloorModulo(int64_t value, int64_t divisor) {
  const int64_t remainder = value % divisor;
  return remainder < 0 ? remainder + divisor : remainder;
}

constexpr int64_t FloorQuotient(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

// The month of a finite timestamp, counted from January 2000.
inline int64_t MonthOf(int64_t timestamp) {
  COLUMNAR_ASSERT(!TIMESTAMP_NOT_FINITE(timestamp));
  int year = 0;
  int month = 0;
  int day = 0;
  j2date(static_cast<int>(FloorQuotient(timestamp, USECS_PER_DAY) + POSTGRES_EPOCH_JDATE), &year,
         &month, &day);
  return int64_t{year - 2000} * MONTHS_PER_YEAR + month - 1;
}

// The first instant of such a month, which must be one that timestamps can hold.
inline int64_t StartOfMonth(int64_t month) {
  const int day = date2j(static_cast<int>(2000 + FloorQuotient(month, MONTHS_PER_YEAR)),
                         static_cast<int>(FloorModulo(month, MONTHS_PER_YEAR) + 1), 1);
  return (day - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY;
}

inline int64_t StartOfYear(int year) {
  return StartOfMonth(int64_t{year - 2000} * MONTHS_PER_YEAR);
}

// The length of an interval's days and time, a day being 24 hours; false if it overflows.
inline bool FixedLength(const Interval& interval, int64_t* length) {
  return !__builtin_mul_overflow(int64_t{interval.day}, USECS_PER_DAY, length) &&
         !__builtin_add_overflow(*length, interval.time, length);
}

}  // namespace columnar
