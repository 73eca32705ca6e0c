// Arithmetic and casts of dates, timestamps and intervals.

#include <string>

#include "executor/compile/calls.h"
#include "executor/compile/kernels.h"
#include "executor/compile/time_zones.h"
#include "executor/expression_shapes.h"
#include "pg/compat_rewrite.h"
#include "pg/guard.h"
#include "vector/kernels/time_math.h"

namespace columnar {
namespace {

template <typename Body>
FunctionPtr InSessionZone() {
  return MakeRowFunction(Body{ClockOf(session_timezone)});
}

template <typename Body>
FunctionPtr WithoutZone() {
  return MakeRowFunction(Body{LocalTime()});
}

constexpr FunctionKernel kTimeKernels[] = {
    {F_DATE_PLI, MakeRowFunction<time_math::AddDays>},
    {F_DATE_MII, MakeRowFunction<time_math::SubtractDays>},
    {F_DATE_MI, MakeRowFunction<time_math::DaysBetween>},
    {F_DATE_PL_INTERVAL, WithoutZone<time_math::ShiftDay<1>>},
    {F_DATE_MI_INTERVAL, WithoutZone<time_math::ShiftDay<-1>>},
    {F_TIMESTAMP_PL_INTERVAL, WithoutZone<time_math::Shift<1>>},
    {F_TIMESTAMP_MI_INTERVAL, WithoutZone<time_math::Shift<-1>>},
    {F_TIMESTAMPTZ_PL_INTERVAL, InSessionZone<time_math::Shift<1>>},
    {F_TIMESTAMPTZ_MI_INTERVAL, InSessionZone<time_math::Shift<-1>>},
    {F_TIMESTAMP_MI, MakeRowFunction<time_math::TimeBetween>},
    {F_TIMESTAMPTZ_MI, MakeRowFunction<time_math::TimeBetween>},
    {F_INTERVAL_PL, MakeRowFunction<time_math::AddSpans>},
    {F_INTERVAL_MI, MakeRowFunction<time_math::SubtractSpans>},
    {F_INTERVAL_MUL, MakeRowFunction<time_math::ScaleSpan>},
    {F_MUL_D_INTERVAL, MakeRowFunction<time_math::TimesSpan>},
    {F_TO_TIMESTAMP_FLOAT8, MakeRowFunction<time_math::FromEpochSeconds>},
    {F_TIMESTAMP_DATE, WithoutZone<time_math::StartOfDay>},
    {F_TIMESTAMPTZ_DATE, InSessionZone<time_math::StartOfDay>},
    {F_TIMESTAMP_TIMESTAMPTZ, InSessionZone<time_math::ToLocal>},
    {F_TIMESTAMPTZ_TIMESTAMP, InSessionZone<time_math::FromLocal>},
    {F_TIME_TIMESTAMP, WithoutZone<time_math::TimeOfDay>},
    {F_TIME_TIMESTAMPTZ, InSessionZone<time_math::TimeOfDay>},
};

// Null for an abbreviation that may mean a zone's summer or winter time alone. Jumps.
pg_tz* WholeZoneNamed(const char* name) {
  pg_tz* zone = FindTimeZone(name);
  long offset = 0;
  return zone != nullptr && (strchr(name, '/') != nullptr || pg_get_timezone_offset(zone, &offset))
             ? zone
             : nullptr;
}

ExpressionPtr CompileAtTimeZone(Compiler& compiler, Expr* expression) {
  const FunctionCall call(expression);
  const std::optional<Datum> name = compiler.KnownValue(call.argument(0));
  if (!name) return nullptr;
  pg_tz* zone = pg::Call([&] { return WholeZoneNamed(TextDatumGetCString(*name)); });
  if (zone == nullptr) return nullptr;
  return CompileCall(compiler, expression, OnlyOperand(call.argument(1)),
                     call.function == F_TIMEZONE_TEXT_TIMESTAMPTZ
                         ? MakeRowFunction(time_math::ToLocal{ClockOf(zone)})
                         : MakeRowFunction(time_math::FromLocal{ClockOf(zone)}));
}

}  // namespace

ExpressionPtr CompileTimeFunction(Compiler& compiler, Expr* expression) {
  const Oid function = FunctionCall(expression).function;
  if (function == F_TIMEZONE_TEXT_TIMESTAMPTZ || function == F_TIMEZONE_TEXT_TIMESTAMP) {
    return CompileAtTimeZone(compiler, expression);
  }
  return CompileByTable(compiler, expression, kTimeKernels);
}

}  // namespace columnar
