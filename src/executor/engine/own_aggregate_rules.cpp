// How the engine computes the extension's own aggregates.

#include "executor/engine/own_aggregate_rules.h"

#include "base/byte_reader.h"
#include "base/host_thread.h"
#include "engine/aggregates/own_functions.h"
#include "executor/engine/state_merging_rules.h"
#include "executor/expression_shapes.h"
#include "functions/approx_count_distinct.h"
#include "functions/metric_aggregates.h"
#include "functions/portable_value.h"
#include "functions/type_members.h"
#include "pg/function_catalog.h"
#include "pg/memory.h"

namespace columnar {
namespace {

AggregateCall CallOver(const AggregateUse& use, AggregateCalls& calls, int arguments,
                       AggregateFunctionPtr function) {
  AggregateCall call;
  call.function = std::move(function);
  for (int place = 0; place < arguments; ++place)
    call.arguments.push_back(calls.Argument(use, use.argument(place)));
  return call;
}

Expr* NullResult(const AggregateUse& use) {
  return pg::Call([&] { return AsExpr(makeNullConst(use.type, -1, InvalidOid)); });
}

// For an aggregate whose arguments from `kFirst` on are parameters.
template <int kFirst>
const char* ObstacleToParameters(const AggregateUse& use) {
  for (int place = kFirst; place < list_length(use.arguments); ++place) {
    if (DependsOnRow(use.argument(place))) return "an aggregate's parameter depends on the row";
  }
  return nullptr;
}

// first, last and last_not_null

// Null for the types whose portable bytes sort as their own do.
TieOrder TieOrderOf(Oid type) {
  switch (pg::Call([&] { return getBaseType(type); })) {
    case BOOLOID:
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case FLOAT4OID:
    case FLOAT8OID:
    case DATEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
    case TEXTOID:
    case VARCHAROID:
    case BPCHAROID:
    case BYTEAOID:
    case UUIDOID:
      return nullptr;
    default:
      break;
  }
  return [type, layout = ColumnTypeOf(type)](std::string_view left, std::string_view right) {
    const auto portable = [&](std::string_view bytes) {
      return ToPortableBytes(
          IsBytes(layout.kind) ? BytesToDatum(bytes, layout) : LoadUnaligned<Datum>(bytes.data()),
          type);
    };
    int order = 0;
    RunOnHost([&] {
      const pg::ScratchContext scratch;
      order = pg::Call([&] { return portable(left).compare(portable(right)); });
    });
    return order;
  };
}

template <TimedChoice kChoice>
Expr* LowerTimedValue(const AggregateUse& use, AggregateCalls& calls) {
  const AggregateFunctionPtr function =
      MakeTimedValue(kChoice, ColumnTypeOf(use.argument()).kind, TieOrderOf(use.type));
  return calls.Result(use, Format("timed %u", use.function), CallOver(use, calls, 2, function), 0,
                      use.type);
}

const char* ObstacleToTimedValue(const AggregateUse& use) {
  return use.type == RECORDOID || use.type == RECORDARRAYOID ? "a value is an anonymous record"
                                                             : nullptr;
}

// Distinct counts

uint64_t HashOfSmallInteger(int64_t value) {
  return hash_bytes_uint32_extended(static_cast<uint32>(value), 0);
}

uint64_t HashOfPlainBytes(std::string_view value) {
  return hash_bytes_extended(reinterpret_cast<const unsigned char*>(value.data()),
                             static_cast<int>(value.size()), 0);
}

// Sets `hasher`, and returns what it is to be given. Jumps.
Expr* ValueToHash(const AggregateUse& use, ValueHasher* hasher) {
  const Oid type = getBaseType(TypeOf(use.argument()));
  if (IsItsOwnHash(type)) return use.argument();
  const Oid function = lookup_type_cache(type, TYPECACHE_HASH_EXTENDED_PROC)->hash_extended_proc;
  if (type == INT2OID || type == INT4OID || type == DATEOID) {
    hasher->of_integer = HashOfSmallInteger;
  } else if (type == UUIDOID || type == BYTEAOID ||
             (function == F_HASHTEXTEXTENDED && OidIsValid(use.collation) &&
              get_collation_isdeterministic(use.collation))) {
    hasher->of_bytes = HashOfPlainBytes;
  } else {
    return AsExpr(makeFuncExpr(function, INT8OID,
                               ListOf({use.argument(), MakeValue(INT8OID, Int64GetDatum(0))}),
                               InvalidOid, use.collation, COERCE_EXPLICIT_CALL));
  }
  return use.argument();
}

template <bool kTakesSketches>
Expr* LowerApproximateDistinct(const AggregateUse& use, AggregateCalls& calls) {
  ValueHasher hasher = {.takes_sketches = kTakesSketches};
  const Expr* value =
      kTakesSketches ? use.argument() : pg::Call([&] { return ValueToHash(use, &hasher); });
  AggregateCall call;
  call.function = MakeApproximateDistinct(hasher);
  call.arguments = {calls.Argument(use, value)};
  return calls.Result(use, Format("distinct sketch %u", pg::Call([&] { return TypeOf(value); })),
                      std::move(call), use.type == INT8OID ? kDistinctCount : kDistinctSketchValue,
                      use.type);
}

const char* ObstacleToHashing(const AggregateUse& use) {
  const TypeCacheEntry* type =
      lookup_type_cache(getBaseType(TypeOf(use.argument())), TYPECACHE_HASH_EXTENDED_PROC);
  // The aggregate's own code refuses it.
  if (use.type != INT8OID && HasEnumWithin(type->type_id)) return "a sketch is of an enum";
  return OidIsValid(type->hash_extended_proc) ? nullptr : "a type has no extended hash function";
}

// Percentiles

Expr* LowerApproximatePercentile(const AggregateUse& use, AggregateCalls& calls) {
  std::optional<double> fraction;
  if (list_length(use.arguments) > 1) {
    const NullableDatum given = calls.compiler().Evaluate(use.argument(1));
    if (given.isnull) return NullResult(use);
    fraction = DatumGetFloat8(given.value);
  }
  return calls.ResultOfSketch(use, fraction);
}

// Metrics

Expr* LowerCounterIncrease(const AggregateUse& use, AggregateCalls& calls) {
  return calls.Result(use, "counter", CallOver(use, calls, 2, MakeCounterIncrease()), 0, use.type);
}

template <RangeFunction kFunction>
Expr* LowerRangeFunction(const AggregateUse& use, AggregateCalls& calls) {
  const NullableDatum step = calls.compiler().Evaluate(use.argument(2));
  const NullableDatum window = calls.compiler().Evaluate(use.argument(3));
  if (step.isnull || window.isnull) return NullResult(use);
  const RangeSteps steps =
      RangeStepsOf(*DatumGetIntervalP(step.value), *DatumGetIntervalP(window.value));
  const AggregateFunctionPtr function =
      MakeRangeFunction(kFunction, steps, pg::Call([&] { return PointArrayLayoutOf(use.type); }));
  return calls.Result(use, Format("range %u %ld %ld", use.function, steps.step, steps.window),
                      CallOver(use, calls, 2, function), 0, use.type);
}

Expr* LowerHistogramQuantile(const AggregateUse& use, AggregateCalls& calls) {
  return calls.Result(use, "histogram", CallOver(use, calls, 3, MakeHistogramQuantile()), 0,
                      use.type);
}

// Known by the symbols of its functions, whatever its name and schema.
struct OwnAggregate {
  std::string_view add;
  std::string_view finish;
  AggregateRule rule;
};

constexpr AggregateRule ForGroups(AggregateRule rule) {
  rule.serves_windows = false;
  return rule;
}

constexpr AggregateRule kDistinctValuesRule =
    ForGroups({LowerApproximateDistinct<false>, ObstacleToHashing});
constexpr AggregateRule kPercentileRule =
    ForGroups({LowerApproximatePercentile, ObstacleToParameters<1>});
template <TimedChoice kChoice>
constexpr AggregateRule kTimedRule = {LowerTimedValue<kChoice>, ObstacleToTimedValue};
template <RangeFunction kFunction>
constexpr AggregateRule kRangeRule = ForGroups({LowerRangeFunction<kFunction>,
                                                ObstacleToParameters<2>});

constexpr OwnAggregate kOwnAggregates[] = {
    {"columnar_first_add", "columnar_timed_value_final", kTimedRule<TimedChoice::kFirst>},
    {"columnar_last_add", "columnar_timed_value_final", kTimedRule<TimedChoice::kLast>},
    {"columnar_last_not_null_add", "columnar_timed_value_final",
     kTimedRule<TimedChoice::kLastNotNull>},
    {"columnar_distinct_add", "columnar_distinct_final", kDistinctValuesRule},
    {"columnar_distinct_add", "columnar_distinct_serialize", kDistinctValuesRule},
    {"columnar_distinct_add_sketch", "columnar_distinct_final",
     ForGroups({LowerApproximateDistinct<true>})},
    {"columnar_distinct_add_sketch", "columnar_distinct_serialize",
     ForGroups({LowerApproximateDistinct<true>})},
    {"columnar_percentile_add", "columnar_percentile_final", kPercentileRule},
    {"columnar_percentile_add_sketch", "columnar_percentile_final", kPercentileRule},
    {"columnar_percentile_sketch_add", "columnar_percentile_sketch_serialize", kPercentileRule},
    {"columnar_percentile_sketch_add_sketch", "columnar_percentile_sketch_serialize",
     kPercentileRule},
    {"columnar_counter_add", "columnar_counter_final", ForGroups({LowerCounterIncrease})},
    {"columnar_range_add", "columnar_rate_final", kRangeRule<RangeFunction::kRate>},
    {"columnar_range_add", "columnar_increase_final", kRangeRule<RangeFunction::kIncrease>},
    {"columnar_range_add", "columnar_irate_final", kRangeRule<RangeFunction::kInstantRate>},
    {"columnar_range_add", "columnar_delta_final", kRangeRule<RangeFunction::kDelta>},
    {"columnar_range_add", "columnar_latest_final", kRangeRule<RangeFunction::kLatest>},
    {"columnar_histogram_add", "columnar_histogram_final", ForGroups({LowerHistogramQuantile})},
};

}  // namespace

const AggregateRule* OwnRuleFor(Oid function) {
  HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function));
  if (row == nullptr) return nullptr;
  const auto* form = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(row));
  const std::string_view add = pg::CSymbolOf(form->aggtransfn);
  const std::string_view finish = pg::CSymbolOf(form->aggfinalfn);
  ReleaseSysCache(row);
  for (const OwnAggregate& known : kOwnAggregates) {
    if (known.add == add && known.finish == finish) return &known.rule;
  }
  return StateMergingRuleFor(function);
}

}  // namespace columnar
