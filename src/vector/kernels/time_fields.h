#pragma once

// extract, which gives a numeric, and date_part, which gives a float.

#include <cstdint>

#include "vector/kernels/function.h"
#include "vector/kernels/local_time.h"

namespace columnar {

// From the finest to the coarsest.
enum class TimeField : uint8_t {
  kEpoch,
  kMicroseconds,
  kMilliseconds,
  kSecond,
  kMinute,
  kHour,
  kDay,
  kDayOfWeek,
  kIsoDayOfWeek,
  kDayOfYear,
  kWeek,
  kMonth,
  kQuarter,
  kYear,
  kIsoYear,
};

FunctionPtr MakeFieldOfMoment(TimeField field, bool as_float, LocalTime clock);
// `field` is kDay or coarser.
FunctionPtr MakeFieldOfDay(TimeField field);
// `field` is kDay or finer.
FunctionPtr MakeFieldOfSpan(TimeField field, bool as_float);

}  // namespace columnar
