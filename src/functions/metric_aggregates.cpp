// counter_increase, rate and its kin, and histogram_quantile.

#include "functions/metric_aggregates.h"

#include <cstring>

#include "functions/aggregate_state.h"
#include "functions/calendar.h"
#include "summary/histogram_buckets.h"

namespace columnar {
namespace {

Sample SampleArguments(FunctionCallInfo fcinfo) {
  return {PG_GETARG_INT64(2), PG_GETARG_FLOAT8(1)};
}

Datum PointsResult(FunctionCallInfo fcinfo, RangeFunction function) {
  auto* state = StateArgument<RangeSamples>(fcinfo, 0);
  if (state == nullptr) PG_RETURN_NULL();
  FmgrInfo* site = fcinfo->flinfo;
  if (site->fn_extra == nullptr) {
    const PointArrayLayout layout = PointArrayLayoutOf(get_func_rettype(site->fn_oid));
    site->fn_extra =
        new (MemoryContextAlloc(site->fn_mcxt, sizeof layout)) PointArrayLayout(layout);
  }
  Buffer<Sample> points;
  state->Evaluate(function, points);
  Buffer<char> array;
  static_cast<const PointArrayLayout*>(site->fn_extra)->Append(points, array);
  return VarlenaResult(array);
}

}  // namespace

RangeSteps RangeStepsOf(const Interval& step, const Interval& window) {
  if (step.month != 0 || window.month != 0) {
    throw Error(ERRCODE_FEATURE_NOT_SUPPORTED, "step and window cannot have months")
        .Hint("Give them in days.");
  }
  RangeSteps steps;
  if (!FixedLength(step, &steps.step) || !FixedLength(window, &steps.window)) {
    throw Error(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE, "step or window is out of range");
  }
  return steps;
}

PointArrayLayout PointArrayLayoutOf(Oid array_type) {
  PointArrayLayout layout;
  layout.row_type = get_element_type(array_type);
  TupleDesc columns = lookup_rowtype_tupdesc_copy(layout.row_type, -1);
  if (columns->natts != 2 || TupleDescAttr(columns, 0)->atttypid != TIMESTAMPTZOID ||
      TupleDescAttr(columns, 1)->atttypid != FLOAT8OID) {
    elog(ERROR, "type %s has been altered", format_type_be(layout.row_type));
  }
  Datum values[] = {TimestampTzGetDatum(0), Float8GetDatum(0)};
  bool nulls[] = {false, false};
  const Pointer row = DatumGetPointer(HeapTupleGetDatum(heap_form_tuple(columns, values, nulls)));
  COLUMNAR_ASSERT(VARSIZE(row) == sizeof layout.row_header + sizeof(Sample));
  std::memcpy(layout.row_header.data(), row, sizeof layout.row_header);
  return layout;
}

COLUMNAR_STATE_FUNCTIONS(columnar_counter, SeriesSamples)

COLUMNAR_SQL_FUNCTION(columnar_counter_add) {
  return AddRow<SeriesSamples>(fcinfo, [&](auto& state, StateMemory& memory) {
    *state.Extend(1, memory) = SampleArguments(fcinfo);
  });
}

COLUMNAR_SQL_FUNCTION(columnar_counter_final) {
  auto* state = StateArgument<SeriesSamples>(fcinfo, 0);
  const std::optional<double> increase = state != nullptr ? state->CounterIncrease() : std::nullopt;
  if (!increase) PG_RETURN_NULL();
  PG_RETURN_FLOAT8(*increase);
}

COLUMNAR_STATE_FUNCTIONS(columnar_range, RangeSamples)

COLUMNAR_SQL_FUNCTION(columnar_range_add) {
  return AddRow<RangeSamples>(fcinfo, [&](auto& state, StateMemory& memory) {
    const RangeSteps steps = RangeStepsOf(*PG_GETARG_INTERVAL_P(3), *PG_GETARG_INTERVAL_P(4));
    *state.SamplesFor(steps).Extend(1, memory) = SampleArguments(fcinfo);
  });
}

COLUMNAR_SQL_FUNCTION(columnar_rate_final) { return PointsResult(fcinfo, RangeFunction::kRate); }

COLUMNAR_SQL_FUNCTION(columnar_increase_final) {
  return PointsResult(fcinfo, RangeFunction::kIncrease);
}

COLUMNAR_SQL_FUNCTION(columnar_irate_final) {
  return PointsResult(fcinfo, RangeFunction::kInstantRate);
}

COLUMNAR_SQL_FUNCTION(columnar_delta_final) { return PointsResult(fcinfo, RangeFunction::kDelta); }

COLUMNAR_SQL_FUNCTION(columnar_latest_final) {
  return PointsResult(fcinfo, RangeFunction::kLatest);
}

COLUMNAR_STATE_FUNCTIONS(columnar_histogram, HistogramBuckets)

COLUMNAR_SQL_FUNCTION(columnar_histogram_add) {
  return AddRow<HistogramBuckets>(fcinfo, [&](auto& state, StateMemory& memory) {
    state.Add(PG_GETARG_FLOAT8(1), PG_GETARG_FLOAT8(2), PG_GETARG_FLOAT8(3), memory);
  });
}

COLUMNAR_SQL_FUNCTION(columnar_histogram_final) {
  const auto* state = StateArgument<HistogramBuckets>(fcinfo, 0);
  if (state == nullptr) PG_RETURN_NULL();
  PG_RETURN_FLOAT8(state->Quantile());
}

}  // namespace columnar
