// first, last and last_not_null. Rows of the same time are ranked by their values' portable bytes,
// so that the result never depends on the order in which rows or partial states arrive.

#include <cstring>

#include "functions/aggregate_state.h"
#include "functions/portable_value.h"
#include "pg/guard.h"

namespace columnar {
namespace {

enum class KeptEnd : int8_t { kFirst = -1, kLast = 1 };

struct TimedValue {
  int64_t time;
  bool is_null;
  // Null for a value that was deserialised: `value` then points to a bytea of its portable bytes.
  const TypeCacheEntry* type;
  Datum value;

  bool IsByReference() const { return !is_null && (type == nullptr || !type->typbyval); }

  std::string_view PortableBytes() const {
    if (type != nullptr) return ToPortableBytes(value, type->type_id);
    const Pointer bytes = DatumGetPointer(value);
    return {VARDATA(bytes), VARSIZE(bytes) - VARHDRSZ};
  }
};

bool Displaces(const TimedValue& candidate, const TimedValue& kept, KeptEnd end) {
  if (candidate.time != kept.time) return (candidate.time > kept.time) == (end == KeptEnd::kLast);
  if (candidate.is_null || kept.is_null) return !candidate.is_null;
  if (candidate.type != nullptr && kept.type != nullptr &&
      datumIsEqual(candidate.value, kept.value, kept.type->typbyval, kept.type->typlen)) {
    return false;
  }
  const int order = candidate.PortableBytes().compare(kept.PortableBytes());
  return end == KeptEnd::kLast ? order > 0 : order < 0;
}

Datum KeepBetter(FunctionCallInfo fcinfo, const TimedValue* candidate, KeptEnd end) {
  MemoryContext memory = AggregateMemory(fcinfo);
  auto* kept = StateArgument<TimedValue>(fcinfo, 0);
  if (candidate == nullptr || (kept != nullptr && !Displaces(*candidate, *kept, end))) {
    return StateResult(fcinfo, kept);
  }
  TimedValue copy = *candidate;
  if (copy.IsByReference()) {
    MemoryContext outer = MemoryContextSwitchTo(memory);
    copy.value = datumCopy(copy.value, false, copy.type == nullptr ? -1 : copy.type->typlen);
    MemoryContextSwitchTo(outer);
  }
  if (kept == nullptr) {
    kept = static_cast<TimedValue*>(MemoryContextAlloc(memory, sizeof(TimedValue)));
  } else if (kept->IsByReference()) {
    pfree(DatumGetPointer(kept->value));
  }
  *kept = copy;
  PG_RETURN_POINTER(kept);
}

const TypeCacheEntry* TimedValueType(FmgrInfo* site) {
  if (site->fn_extra == nullptr) {
    const Oid type = get_fn_expr_argtype(site, 1);
    if (type == RECORDOID || type == RECORDARRAYOID) {
      throw Error(ERRCODE_FEATURE_NOT_SUPPORTED,
                  "first and last are not supported for anonymous records")
          .Hint("Cast the row to a named composite type.");
    }
    site->fn_extra = lookup_type_cache(type, 0);
  }
  return static_cast<const TypeCacheEntry*>(site->fn_extra);
}

Datum AddTimedRow(FunctionCallInfo fcinfo, KeptEnd end, bool skip) {
  if (skip || PG_ARGISNULL(2)) return KeepBetter(fcinfo, nullptr, end);
  const TimedValue row{PG_GETARG_INT64(2), PG_ARGISNULL(1), TimedValueType(fcinfo->flinfo),
                       PG_GETARG_DATUM(1)};
  return KeepBetter(fcinfo, &row, end);
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_first_add) { return AddTimedRow(fcinfo, KeptEnd::kFirst, false); }

COLUMNAR_SQL_FUNCTION(columnar_last_add) { return AddTimedRow(fcinfo, KeptEnd::kLast, false); }

COLUMNAR_SQL_FUNCTION(columnar_last_not_null_add) {
  return AddTimedRow(fcinfo, KeptEnd::kLast, PG_ARGISNULL(1));
}

COLUMNAR_SQL_FUNCTION(columnar_first_combine) {
  return KeepBetter(fcinfo, StateArgument<TimedValue>(fcinfo, 1), KeptEnd::kFirst);
}

COLUMNAR_SQL_FUNCTION(columnar_last_combine) {
  return KeepBetter(fcinfo, StateArgument<TimedValue>(fcinfo, 1), KeptEnd::kLast);
}

COLUMNAR_SQL_FUNCTION(columnar_timed_value_serialize) {
  const auto* state = StateArgument<TimedValue>(fcinfo, 0);
  const std::string_view value = state->is_null ? "" : state->PortableBytes();
  Buffer<char> packed;
  PackedWriter writer(PackedKind::kTimedValue, packed);
  writer.Fixed(state->time);
  writer.Byte(state->is_null ? 1 : 0);
  writer.Bytes(value);
  writer.Finish();
  return VarlenaResult(packed);
}

COLUMNAR_SQL_FUNCTION(columnar_timed_value_deserialize) {
  PackedReader reader(BytesArgument(fcinfo, 0), PackedKind::kTimedValue);
  auto* state = static_cast<TimedValue*>(palloc0(sizeof(TimedValue)));
  state->time = static_cast<int64_t>(reader.Fixed());
  const uint8_t is_null = reader.Byte();
  PackedReader::Require(is_null == 0 || (is_null == 1 && reader.remaining() == 0));
  state->is_null = is_null == 1;
  const std::string_view bytes = reader.Bytes(reader.remaining());
  state->value =
      PointerGetDatum(cstring_to_text_with_len(bytes.data(), static_cast<int>(bytes.size())));
  PG_RETURN_POINTER(state);
}

COLUMNAR_SQL_FUNCTION(columnar_timed_value_final) {
  const auto* state = StateArgument<TimedValue>(fcinfo, 0);
  if (state == nullptr || state->is_null) PG_RETURN_NULL();
  if (state->type != nullptr) {
    return datumCopy(state->value, state->type->typbyval, state->type->typlen);
  }
  return FromPortableBytes(state->PortableBytes(), get_fn_expr_argtype(fcinfo->flinfo, 1));
}

}  // namespace columnar
