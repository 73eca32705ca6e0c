#pragma once

// Dates, timestamps and intervals, as row functions. A timestamp without a zone is handled as one
// whose clock is UTC.

#include <cstdint>
#include <optional>

#include "vector/kernels/local_time.h"
#include "vector/kernels/row_function.h"

namespace columnar::time_math {

using Answer = std::optional<int64_t>;

inline constexpr int64_t kSecond = 1'000'000;
inline constexpr int64_t kDay = 86'400 * kSecond;
inline constexpr int64_t kDaysFrom1970 = 10'957;  // to 2000

// From about 1900 to 2200. Infinities, the ends of time and the first days of zones are declined.
inline bool IsOrdinaryDay(int64_t day) { return day >= -36'500 && day <= 73'000; }
inline bool IsOrdinary(int64_t moment) { return IsOrdinaryDay(moment / kDay); }

inline Answer AddDays(int64_t day, int64_t days) {
  return IsOrdinaryDay(day) && IsOrdinaryDay(day + days) ? Answer(day + days) : std::nullopt;
}
inline Answer SubtractDays(int64_t day, int64_t days) { return AddDays(day, -days); }
inline Answer DaysBetween(int64_t to, int64_t from) {
  return IsOrdinaryDay(to) && IsOrdinaryDay(from) ? Answer(to - from) : std::nullopt;
}

inline Answer MicrosecondsSince1970(int64_t moment) {
  return IsOrdinary(moment) ? Answer(moment + kDaysFrom1970 * kDay) : std::nullopt;
}
inline Answer MicrosecondsIn(TimeSpan span) {
  const bool is_ordinary =
      span.months == 0 && IsOrdinaryDay(span.days) && IsOrdinary(span.microseconds);
  return is_ordinary ? Answer(span.microseconds + span.days * kDay) : std::nullopt;
}

Answer FromEpochSeconds(double seconds);
std::optional<TimeSpan> TimeBetween(int64_t to, int64_t from);
std::optional<TimeSpan> AddSpans(TimeSpan a, TimeSpan b);
std::optional<TimeSpan> SubtractSpans(TimeSpan a, TimeSpan b);
std::optional<TimeSpan> ScaleSpan(TimeSpan span, double factor);
inline std::optional<TimeSpan> TimesSpan(double factor, TimeSpan span) {
  return ScaleSpan(span, factor);
}
// Three-way, with months of 30 days.
int CompareSpans(TimeSpan a, TimeSpan b);

Answer Shifted(LocalTime& clock, int64_t moment, TimeSpan span, int direction);

template <int kDirection>
struct Shift {
  LocalTime clock;
  Answer operator()(int64_t moment, TimeSpan span) {
    return Shifted(clock, moment, span, kDirection);
  }
};

template <int kDirection>
struct ShiftDay {
  LocalTime clock;
  Answer operator()(int64_t day, TimeSpan span) {
    return IsOrdinaryDay(day) ? Shifted(clock, day * kDay, span, kDirection) : std::nullopt;
  }
};

struct StartOfDay {
  LocalTime clock;
  Answer operator()(int64_t day) { return IsOrdinaryDay(day) ? clock.ToUtc(day * kDay) : Answer(); }
};

struct ToLocal {
  LocalTime clock;
  Answer operator()(int64_t moment) { return clock.FromUtc(moment); }
};

struct FromLocal {
  LocalTime clock;
  Answer operator()(int64_t local) { return clock.ToUtc(local); }
};

struct TimeOfDay {
  LocalTime clock;
  Answer operator()(int64_t moment) {
    const Answer local = clock.FromUtc(moment);
    return local ? Answer((*local % kDay + kDay) % kDay) : std::nullopt;
  }
};

}  // namespace columnar::time_math
