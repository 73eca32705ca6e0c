// approx_percentile and percentile_sketch, of values and of sketches.

#include "functions/aggregate_state.h"
#include "summary/percentile_sketch.h"

namespace columnar {

COLUMNAR_STATE_FUNCTIONS(columnar_percentile, PercentileAtFraction)

COLUMNAR_SQL_FUNCTION(columnar_percentile_add) {
  return AddRow<PercentileAtFraction>(fcinfo, [&](auto& state, StateMemory& memory) {
    state.SketchFor(PG_GETARG_FLOAT8(2)).Add(PG_GETARG_FLOAT8(1), memory);
  });
}

COLUMNAR_SQL_FUNCTION(columnar_percentile_add_sketch) {
  const auto* sketch = UnpackArgument<PercentileSketch>(fcinfo, 1);
  return AddRow<PercentileAtFraction>(fcinfo, [&](auto& state, StateMemory& memory) {
    state.SketchFor(PG_GETARG_FLOAT8(2)).Merge(*sketch, memory);
  });
}

COLUMNAR_SQL_FUNCTION(columnar_percentile_final) {
  const auto* state = StateArgument<PercentileAtFraction>(fcinfo, 0);
  if (state == nullptr) PG_RETURN_NULL();
  PG_RETURN_FLOAT8(state->Value());
}

COLUMNAR_STATE_FUNCTIONS(columnar_percentile_sketch, PercentileSketch)

COLUMNAR_SQL_FUNCTION(columnar_percentile_sketch_add) {
  return AddRow<PercentileSketch>(
      fcinfo, [&](auto& state, StateMemory& memory) { state.Add(PG_GETARG_FLOAT8(1), memory); });
}

COLUMNAR_SQL_FUNCTION(columnar_percentile_sketch_add_sketch) {
  const auto* sketch = UnpackArgument<PercentileSketch>(fcinfo, 1);
  return AddRow<PercentileSketch>(
      fcinfo, [&](auto& state, StateMemory& memory) { state.Merge(*sketch, memory); });
}

}  // namespace columnar
