// The types of sketches. Each is written as a bytea of its packed state, and checked when read.

#include "functions/aggregate_state.h"
#include "summary/distinct_sketch.h"
#include "summary/percentile_sketch.h"

namespace columnar {
namespace {

template <typename Sketch>
Datum CheckedSketch(Datum value, int errcode) {
  const bytea* bytes = DatumGetByteaPP(value);
  std::pmr::monotonic_buffer_resource memory;
  try {
    UnpackState<Sketch>({VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes)}, memory);
  } catch (const Error& error) {
    if (error.errcode() != ERRCODE_DATA_CORRUPTED) throw;
    throw Error(errcode, "invalid input for a sketch")
        .Detail("It is damaged, or not a sketch of this type.");
  }
  return value;
}

template <typename Sketch>
Datum SketchOfText(FunctionCallInfo fcinfo) {
  return CheckedSketch<Sketch>(DirectFunctionCall1(byteain, PG_GETARG_DATUM(0)),
                               ERRCODE_INVALID_TEXT_REPRESENTATION);
}

template <typename Sketch>
Datum SketchOfMessage(FunctionCallInfo fcinfo) {
  return CheckedSketch<Sketch>(DirectFunctionCall1(bytearecv, PG_GETARG_DATUM(0)),
                               ERRCODE_INVALID_BINARY_REPRESENTATION);
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_percentile_summary_in) {
  return SketchOfText<PercentileSketch>(fcinfo);
}

COLUMNAR_SQL_FUNCTION(columnar_percentile_summary_receive) {
  return SketchOfMessage<PercentileSketch>(fcinfo);
}

COLUMNAR_SQL_FUNCTION(columnar_distinct_summary_in) { return SketchOfText<DistinctSketch>(fcinfo); }

COLUMNAR_SQL_FUNCTION(columnar_distinct_summary_receive) {
  return SketchOfMessage<DistinctSketch>(fcinfo);
}

}  // namespace columnar
