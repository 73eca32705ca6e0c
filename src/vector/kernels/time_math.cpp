#include "vector/kernels/time_math.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace columnar::time_math {
namespace {

// Such spans can be added to each other and to ordinary times, and are not infinite.
bool IsOrdinarySpan(TimeSpan span) {
  constexpr int64_t kMostDays = 1'000'000;
  constexpr int64_t kMostMonths = 12'000;
  return std::abs(span.microseconds / kDay) <= kMostDays &&
         std::abs(int64_t{span.days}) <= kMostDays && std::abs(int64_t{span.months}) <= kMostMonths;
}

int64_t AddMonths(int64_t local, int months) {
  namespace chrono = std::chrono;
  const chrono::sys_time<chrono::microseconds> time{
      chrono::microseconds(local + kDaysFrom1970 * kDay)};
  const auto day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date = chrono::year_month_day(day) + chrono::months(months);
  const chrono::sys_days moved =
      date.ok() ? chrono::sys_days(date) : date.year() / date.month() / chrono::last;
  return local + (moved - day).count() * kDay;
}

}  // namespace

Answer FromEpochSeconds(double seconds) {
  constexpr double kFarthest = 1e11;
  if (!(std::fabs(seconds) < kFarthest)) return std::nullopt;
  constexpr int64_t kSecondsFrom1970 = kDaysFrom1970 * (kDay / kSecond);
  return static_cast<int64_t>(std::rint((seconds - kSecondsFrom1970) * kSecond));
}

std::optional<TimeSpan> TimeBetween(int64_t to, int64_t from) {
  if (!IsOrdinary(to) || !IsOrdinary(from)) return std::nullopt;
  return TimeSpan{(to - from) % kDay, static_cast<int32_t>((to - from) / kDay), 0};
}

std::optional<TimeSpan> AddSpans(TimeSpan a, TimeSpan b) {
  if (!IsOrdinarySpan(a) || !IsOrdinarySpan(b)) return std::nullopt;
  return TimeSpan{a.microseconds + b.microseconds, a.days + b.days, a.months + b.months};
}

std::optional<TimeSpan> SubtractSpans(TimeSpan a, TimeSpan b) {
  return AddSpans(a, {-b.microseconds, -b.days, -b.months});
}

// Fractions of days and months spill over by rules that are left to PostgreSQL.
std::optional<TimeSpan> ScaleSpan(TimeSpan span, double factor) {
  constexpr double kMost = 1e18;
  constexpr double kMostFactor = 1000;
  const double microseconds = std::rint(static_cast<double>(span.microseconds) * factor);
  if (!IsOrdinarySpan(span) || !(std::fabs(microseconds) < kMost)) return std::nullopt;
  if (span.days == 0 && span.months == 0) return TimeSpan{static_cast<int64_t>(microseconds)};
  if (std::fabs(factor) > kMostFactor || factor != std::rint(factor)) return std::nullopt;
  const auto times = static_cast<int32_t>(factor);
  return TimeSpan{static_cast<int64_t>(microseconds), span.days * times, span.months * times};
}

int CompareSpans(TimeSpan a, TimeSpan b) {
  const auto length = [](TimeSpan span) {
    return (__int128{span.months} * 30 + span.days) * kDay + span.microseconds;
  };
  return int{length(a) > length(b)} - int{length(a) < length(b)};
}

// Months and then days move the clock, and the rest is elapsed time.
Answer Shifted(LocalTime& clock, int64_t moment, TimeSpan span, int direction) {
  if (!IsOrdinary(moment) || !IsOrdinarySpan(span)) return std::nullopt;
  Answer time = moment;
  if (span.months != 0) {
    time = clock.FromUtc(*time);
    if (time) time = clock.ToUtc(AddMonths(*time, span.months * direction));
  }
  if (span.days != 0 && time) {
    time = clock.FromUtc(*time);
    if (time) time = clock.ToUtc(*time + span.days * kDay * direction);
  }
  return time ? Answer(*time + span.microseconds * direction) : std::nullopt;
}

}  // namespace columnar::time_math
