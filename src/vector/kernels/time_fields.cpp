#include "vector/kernels/time_fields.h"

#include <chrono>
#include <utility>

#include "vector/kernels/time_math.h"

namespace columnar {
namespace {

using time_math::kDay;
using time_math::kDaysFrom1970;
using time_math::kSecond;

constexpr int64_t kMinute = 60 * kSecond;

int64_t FieldOfDate(TimeField field, int64_t days_from_2000) {
  namespace chrono = std::chrono;
  const chrono::sys_days day{chrono::days(days_from_2000 + kDaysFrom1970)};
  const chrono::weekday weekday(day);
  // A week belongs to the year of its Thursday.
  const bool by_week = field == TimeField::kWeek || field == TimeField::kIsoYear;
  const chrono::sys_days shown =
      day + chrono::days(by_week ? 4 - int64_t{weekday.iso_encoding()} : 0);
  const chrono::year_month_day date(shown);
  const auto into_year = [&] { return (shown - chrono::sys_days(date.year() / 1 / 1)).count(); };
  switch (field) {
    case TimeField::kDay:
      return static_cast<unsigned>(date.day());
    case TimeField::kDayOfWeek:
      return weekday.c_encoding();
    case TimeField::kIsoDayOfWeek:
      return weekday.iso_encoding();
    case TimeField::kDayOfYear:
      return into_year() + 1;
    case TimeField::kWeek:
      return into_year() / 7 + 1;
    case TimeField::kMonth:
      return static_cast<unsigned>(date.month());
    case TimeField::kQuarter:
      return (static_cast<unsigned>(date.month()) + 2) / 3;
    default:
      return static_cast<int>(date.year());
  }
}

// The scale of what extract gives.
int ScaleOf(TimeField field) {
  if (field == TimeField::kEpoch || field == TimeField::kSecond) return 6;
  return field == TimeField::kMilliseconds ? 3 : 0;
}

int64_t FieldOfClock(TimeField field, int64_t time) {
  if (field == TimeField::kHour) return time / (60 * kMinute);
  return field == TimeField::kMinute ? time / kMinute % 60 : time % kMinute;
}

// date_part adds up whole seconds and their fraction, each rounded to a float.
double FieldAsFloat(TimeField field, int64_t value) {
  const int64_t seconds = value / kSecond;
  const auto fraction = static_cast<double>(value % kSecond);
  if (field == TimeField::kSecond) return static_cast<double>(seconds) + fraction / 1e6;
  if (field == TimeField::kMilliseconds) return static_cast<double>(seconds) * 1e3 + fraction / 1e3;
  return static_cast<double>(value) / (field == TimeField::kEpoch ? 1e6 : 1);
}

// `read` gives a field's value without its decimal point.
template <typename Argument, typename Read>
FunctionPtr MakeField(TimeField field, bool as_float, Read read) {
  if (as_float) {
    return MakeRowFunction([=](Argument argument) mutable {
      const time_math::Answer value = read(argument);
      return value ? std::optional(FieldAsFloat(field, *value)) : std::nullopt;
    });
  }
  return MakeRowFunction([read, scale = ScaleOf(field)](Argument argument) mutable {
    const time_math::Answer value = read(argument);
    return value ? std::optional(Decimal{*value, scale}) : std::nullopt;
  });
}

}  // namespace

FunctionPtr MakeFieldOfMoment(TimeField field, bool as_float, LocalTime clock) {
  return MakeField<int64_t>(field, as_float, [=](int64_t moment) mutable -> time_math::Answer {
    if (field == TimeField::kEpoch) return time_math::MicrosecondsSince1970(moment);
    const time_math::Answer local = clock.FromUtc(moment);
    if (!local) return std::nullopt;
    const int64_t time = (*local % kDay + kDay) % kDay;
    return field < TimeField::kDay ? FieldOfClock(field, time)
                                   : FieldOfDate(field, (*local - time) / kDay);
  });
}

FunctionPtr MakeFieldOfDay(TimeField field) {
  COLUMNAR_ASSERT(field >= TimeField::kDay);
  return MakeField<int64_t>(field, false, [field](int64_t day) {
    return time_math::IsOrdinaryDay(day) ? time_math::Answer(FieldOfDate(field, day))
                                         : std::nullopt;
  });
}

FunctionPtr MakeFieldOfSpan(TimeField field, bool as_float) {
  COLUMNAR_ASSERT(field <= TimeField::kDay);
  if (field == TimeField::kEpoch && as_float) {
    return MakeRowFunction([](TimeSpan span) -> std::optional<double> {
      if (span.months != 0) return std::nullopt;
      return static_cast<double>(span.microseconds) / 1e6 + 86'400.0 * span.days;
    });
  }
  return MakeField<TimeSpan>(field, as_float, [field](TimeSpan span) -> time_math::Answer {
    const time_math::Answer whole = time_math::MicrosecondsIn(span);
    if (!whole || field == TimeField::kEpoch) return whole;
    return field == TimeField::kDay ? span.days : FieldOfClock(field, span.microseconds);
  });
}

}  // namespace columnar
