#include "rewrite/time_range.h"

#include <algorithm>

#include "functions/bucket_mapper.h"
#include "functions/zone_clock.h"
#include "pg/nodes.h"

namespace columnar::rewrite {
namespace {

constexpr TimeRange kNoTimes = {PG_INT64_MAX, PG_INT64_MIN};

// A bound in the time's own type: somewhere in this range, which is one value if it is exact.
TimeRange ConvertBound(Oid time_type, Oid value_type, Datum value) {
  int overflow = 0;
  int64_t time = 0;
  if (value_type == INT2OID) {
    time = DatumGetInt16(value);
  } else if (value_type == INT4OID) {
    time = DatumGetInt32(value);
  } else if (value_type == DATEOID) {
    time = time_type == TIMESTAMPOID
               ? date2timestamp_opt_overflow(DatumGetDateADT(value), &overflow)
               : date2timestamptz_opt_overflow(DatumGetDateADT(value), &overflow);
  } else if (value_type == TIMESTAMPOID && time_type == TIMESTAMPTZOID) {
    time = timestamp2timestamptz_opt_overflow(DatumGetTimestamp(value), &overflow);
  } else {
    time = DatumGetInt64(value);
    if (value_type == TIMESTAMPTZOID && time_type == TIMESTAMPOID && !TIMESTAMP_NOT_FINITE(time)) {
      if (IsNearClockChange(session_timezone, time)) {
        return {time - kClockChangeReach, time + kClockChangeReach};
      }
      time = ToLocalTime(time, session_timezone);
    }
  }
  // A bound that overflows lies between the valid timestamps and an infinity.
  if (overflow != 0) time = overflow < 0 ? MIN_TIMESTAMP - 1 : END_TIMESTAMP;
  return {time, time};
}

// Keeps what is above `low` and below `high`, as far as the strategy asks for each.
void ApplyBound(TimeRange* range, int strategy, int64_t low, int64_t high) {
  if ((strategy == BTGreaterStrategyNumber && __builtin_add_overflow(low, 1, &low)) ||
      (strategy == BTLessStrategyNumber && __builtin_sub_overflow(high, 1, &high))) {
    *range = kNoTimes;
    return;
  }
  if (strategy >= BTEqualStrategyNumber) range->first = std::max(range->first, low);
  if (strategy <= BTEqualStrategyNumber) range->last = std::min(range->last, high);
}

}  // namespace

bool RecognizeTimeBound(Expr* filter, const Expr* time, TimeBound* bound) {
  if (!is_opclause(filter) || list_length(castNode(OpExpr, filter)->args) != 2) return false;
  const bool time_is_left = equal(get_leftop(filter), time);
  if (!time_is_left && !equal(get_rightop(filter), time)) return false;
  Node* value = time_is_left ? get_rightop(filter) : get_leftop(filter);
  const Oid comparison = castNode(OpExpr, filter)->opno;
  if (comparison >= FirstUnpinnedObjectId || contain_var_clause(value)) return false;
  const int strategy = get_op_opfamily_strategy(
      comparison, lookup_type_cache(exprType(AsNode(time)), TYPECACHE_BTREE_OPFAMILY)->btree_opf);
  *bound = {time_is_left ? strategy : BTCommuteStrategyNumber(strategy), AsExpr(value), filter};
  return strategy != InvalidStrategy;
}

AskedRange::AskedRange(Oid time_type) : time_type_(time_type) {
  if (time_type == INT2OID) surely = possibly = {PG_INT16_MIN, PG_INT16_MAX};
  if (time_type == INT4OID) surely = possibly = {PG_INT32_MIN, PG_INT32_MAX};
}

void AskedRange::Narrow(int strategy, Oid value_type, Datum value, bool is_null) {
  if (is_null) {
    surely = possibly = kNoTimes;
    return;
  }
  const TimeRange bound = ConvertBound(time_type_, value_type, value);
  ApplyBound(&surely, strategy, bound.last, bound.first);
  ApplyBound(&possibly, strategy, bound.first, bound.last);
}

Datum TimeDatum(Oid time_type, int64_t time) {
  if (time_type == INT2OID) return Int16GetDatum(static_cast<int16>(time));
  if (time_type == INT4OID) return Int32GetDatum(static_cast<int32>(time));
  return Int64GetDatum(time);
}

bool IsNearClockChange(pg_tz* zone, int64_t time) {
  return OffsetSpanFrom(zone, time - kClockChangeReach).last < time + kClockChangeReach;
}

}  // namespace columnar::rewrite
