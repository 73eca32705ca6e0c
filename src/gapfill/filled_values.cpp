// locf and interpolate, as window functions over the groups and gaps of one series in time order.
// Their arguments are evaluated only when needed, since `prev` and `next` are usually subqueries.

#include <cmath>

#include "gapfill/time_scale.h"
#include "pg/compat_gapfill.h"
#include "pg/guard.h"

namespace columnar::gapfill {
namespace {

enum FillArgument : uint8_t {
  kRowIsGroup,
  kRowBucket,
  kValue,
  kBefore,
  kSkipsNulls,
  kAfter = kSkipsNulls
};

NullableDatum CurrentArgument(WindowObject window, int index) {
  NullableDatum argument = {0, true};
  argument.value = WinGetFuncArgCurrent(window, index, &argument.isnull);
  return argument;
}

// NULL beyond the partition.
NullableDatum ArgumentAt(WindowObject window, int index, int64_t row, bool* is_beyond = nullptr) {
  NullableDatum argument = {0, true};
  argument.value =
      WinGetFuncArgInPartition(window, index, static_cast<int>(row - WinGetCurrentPosition(window)),
                               WINDOW_SEEK_CURRENT, false, &argument.isnull, is_beyond);
  return argument;
}

bool IsTrue(NullableDatum flag) { return !flag.isnull && DatumGetBool(flag.value); }

template <typename State>
State& PartitionState(WindowObject window) {
  return *static_cast<State*>(WinGetPartitionLocalMemory(window, sizeof(State)));
}

struct CarriedValue {
  bool is_known;
  bool by_value;
  int16 length;
  NullableDatum kept;

  void Keep(NullableDatum value) {
    if (is_known && !kept.isnull && !by_value) pfree(DatumGetPointer(kept.value));
    MemoryContext outer = MemoryContextSwitchTo(GetMemoryChunkContext(this));
    kept = {value.isnull ? 0 : datumCopy(value.value, by_value, length), value.isnull};
    MemoryContextSwitchTo(outer);
    is_known = true;
  }
};

// An end of a line. Its value is passed by value.
struct LinePoint {
  bool is_null;
  int64_t position;
  Datum value;
};

struct Line {
  bool has_start;
  LinePoint start;
  int64_t end_row;  // the end is known while this is ahead
  LinePoint end;
};

struct LineTypes {
  Oid time;
  Oid value;
};

LinePoint PointOf(NullableDatum time, NullableDatum value, const LineTypes& types) {
  if (time.isnull || value.isnull) return {true, 0, 0};
  const int64_t position = PositionOfTime(time.value, types.time);
  return {!IsIntegerType(types.time) && TIMESTAMP_NOT_FINITE(position), position, value.value};
}

LinePoint PointOfRecord(NullableDatum record, const LineTypes& types) {
  if (record.isnull) return {true, 0, 0};
  HeapTupleHeader row = DatumGetHeapTupleHeader(record.value);
  TupleDesc columns =
      lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(row), HeapTupleHeaderGetTypMod(row));
  if (columns->natts != 2 || TupleDescAttr(columns, 0)->atttypid != types.time ||
      TupleDescAttr(columns, 1)->atttypid != types.value) {
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("prev and next of interpolate must be rows of (%s, %s)",
                   format_type_be(types.time), format_type_be(types.value)));
  }
  const auto field = [&](AttrNumber number) {
    NullableDatum value = {0, true};
    value.value = GetAttributeByNum(row, number, &value.isnull);
    return value;
  };
  return PointOf(field(1), field(2), types);
}

void FindEnd(WindowObject window, Line& line, const LineTypes& types) {
  bool is_beyond = false;
  for (line.end_row = WinGetCurrentPosition(window) + 1;
       !IsTrue(ArgumentAt(window, kRowIsGroup, line.end_row, &is_beyond)) && !is_beyond;
       ++line.end_row) {
    CHECK_FOR_INTERRUPTS();
  }
  const NullableDatum time = ArgumentAt(window, kRowBucket, line.end_row);
  line.end = time.isnull ? PointOfRecord(CurrentArgument(window, kAfter), types)
                         : PointOf(time, ArgumentAt(window, kValue, line.end_row), types);
}

// Rounds as a cast from numeric does, and fails as it does.
Datum IntegerOnLine(const Line& line, int64_t position, Oid type) {
  const auto number = [](int64_t value) { return NumericGetDatum(int64_to_numeric(value)); };
  const auto weighted = [&](const LinePoint& point, int64_t from, int64_t to) {
    return DirectFunctionCall2(numeric_mul, number(IntegerOfDatum(point.value, type)),
                               DirectFunctionCall2(numeric_sub, number(to), number(from)));
  };
  const Datum exact = DirectFunctionCall2(
      numeric_div,
      DirectFunctionCall2(numeric_add, weighted(line.start, position, line.end.position),
                          weighted(line.end, line.start.position, position)),
      DirectFunctionCall2(numeric_sub, number(line.end.position), number(line.start.position)));
  if (type == INT2OID) return DirectFunctionCall1(numeric_int2, exact);
  return DirectFunctionCall1(type == INT4OID ? numeric_int4 : numeric_int8, exact);
}

Datum ValueOnLine(const Line& line, int64_t position, Oid type) {
  if (line.start.position == line.end.position) return line.start.value;
  if (IsIntegerType(type)) return IntegerOnLine(line, position, type);
  const auto value = [&](const LinePoint& point) -> double {
    return type == FLOAT4OID ? DatumGetFloat4(point.value) : DatumGetFloat8(point.value);
  };
  const auto since_start = [&](int64_t to) {
    return static_cast<double>(__int128_t{to} - line.start.position);
  };
  const double result = std::lerp(value(line.start), value(line.end),
                                  since_start(position) / since_start(line.end.position));
  return type == FLOAT4OID ? Float4GetDatum(static_cast<float>(result)) : Float8GetDatum(result);
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_gapfill_carry) {
  WindowObject window = PG_WINDOW_OBJECT();
  auto& carried = PartitionState<CarriedValue>(window);
  if (!carried.is_known) {
    get_typlenbyval(get_fn_expr_argtype(fcinfo->flinfo, kValue), &carried.length,
                    &carried.by_value);
  }
  if (IsTrue(CurrentArgument(window, kRowIsGroup))) {
    const NullableDatum value = CurrentArgument(window, kValue);
    if (!value.isnull || !IsTrue(CurrentArgument(window, kSkipsNulls))) carried.Keep(value);
  }
  if (!carried.is_known) carried.Keep(CurrentArgument(window, kBefore));
  if (carried.kept.isnull) PG_RETURN_NULL();
  return datumCopy(carried.kept.value, carried.by_value, carried.length);
}

COLUMNAR_SQL_FUNCTION(columnar_gapfill_line) {
  WindowObject window = PG_WINDOW_OBJECT();
  const LineTypes types = {TimeTypeOfArgument(fcinfo, kRowBucket),
                           get_fn_expr_argtype(fcinfo->flinfo, kValue)};
  if (!IsIntegerType(types.value) && types.value != FLOAT4OID && types.value != FLOAT8OID) {
    throw Error(ERRCODE_DATATYPE_MISMATCH, "only integers and floats can be interpolated");
  }
  auto& line = PartitionState<Line>(window);
  const int64_t row = WinGetCurrentPosition(window);
  WinSetMarkPosition(window, row);
  const NullableDatum time = CurrentArgument(window, kRowBucket);
  if (IsTrue(CurrentArgument(window, kRowIsGroup)) || time.isnull) {
    const NullableDatum value = CurrentArgument(window, kValue);
    line.start = PointOf(time, value, types);
    line.has_start = true;
    fcinfo->isnull = value.isnull;
    return value.value;
  }
  if (!line.has_start) line.start = PointOfRecord(CurrentArgument(window, kBefore), types);
  line.has_start = true;
  if (line.start.is_null) PG_RETURN_NULL();
  if (line.end_row <= row) FindEnd(window, line, types);
  if (line.end.is_null) PG_RETURN_NULL();
  return ValueOnLine(line, PositionOfTime(time.value, types.time), types.value);
}

}  // namespace columnar::gapfill
