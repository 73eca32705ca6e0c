// approx_count_distinct and distinct_sketch, of values and of sketches.

#include "functions/approx_count_distinct.h"

#include "functions/aggregate_state.h"
#include "functions/type_members.h"
#include "summary/distinct_sketch.h"

namespace columnar {
namespace {

// A view's partial states are not asked: version 1 may have begun them.
bool MakesSketch(const Aggref& call) {
  return call.aggtype != INT8OID && list_length(call.args) == 1;
}

uint64_t HashOfArgument(FunctionCallInfo fcinfo) {
  auto* type = static_cast<TypeCacheEntry*>(fcinfo->flinfo->fn_extra);
  if (type == nullptr) {
    type = lookup_type_cache(getBaseType(get_fn_expr_argtype(fcinfo->flinfo, 1)),
                             TYPECACHE_HASH_EXTENDED_PROC_FINFO);
    if (!OidIsValid(type->hash_extended_proc)) {
      const char* name = format_type_be(type->type_id);
      throw Error(ERRCODE_UNDEFINED_FUNCTION,
                  Format("could not identify an extended hash function for type %s", name));
    }
    const Aggref* call = AggGetAggref(fcinfo);
    if (call != nullptr && MakesSketch(*call) && HasEnumWithin(type->type_id)) {
      throw Error(ERRCODE_FEATURE_NOT_SUPPORTED, "distinct_sketch cannot take an enum")
          .Detail("After a restore, the sketch would count each label twice.")
          .Hint("Cast the value to text.");
    }
    fcinfo->flinfo->fn_extra = type;
  }
  if (IsItsOwnHash(type->type_id)) return ScrambleBits(PG_GETARG_INT64(1));
  return ScrambleBits(DatumGetUInt64(FunctionCall2Coll(&type->hash_extended_proc_finfo,
                                                       PG_GET_COLLATION(), PG_GETARG_DATUM(1), 0)));
}

}  // namespace

COLUMNAR_STATE_FUNCTIONS(columnar_distinct, DistinctSketch)

COLUMNAR_SQL_FUNCTION(columnar_distinct_add) {
  const uint64_t hash = PG_ARGISNULL(1) ? 0 : HashOfArgument(fcinfo);
  return AddRow<DistinctSketch>(fcinfo,
                                [&](auto& state, StateMemory& memory) { state.Add(hash, memory); });
}

COLUMNAR_SQL_FUNCTION(columnar_distinct_add_sketch) {
  const auto* sketch = UnpackArgument<DistinctSketch>(fcinfo, 1);
  return AddRow<DistinctSketch>(
      fcinfo, [&](auto& state, StateMemory& memory) { state.Merge(*sketch, memory); });
}

COLUMNAR_SQL_FUNCTION(columnar_distinct_final) {
  const auto* sketch = StateArgument<DistinctSketch>(fcinfo, 0);
  PG_RETURN_INT64(sketch == nullptr ? 0 : sketch->Count());
}

}  // namespace columnar
