// Which of the engine's aggregate functions compute each of PostgreSQL's aggregates.

#include "engine/aggregates/number_states.h"
#include "executor/engine/aggregate_calls.h"
#include "executor/engine/collection_rules.h"
#include "executor/engine/exact_variance_rule.h"
#include "executor/engine/key_types.h"
#include "executor/engine/own_aggregate_rules.h"
#include "executor/engine/percentile_rules.h"
#include "executor/expression_shapes.h"
#include "pg/compat_executor.h"
#include "pg/guard.h"

namespace columnar {
namespace {

// A result of a function of the aggregate's one argument.
Expr* ResultOver(const AggregateUse& use, AggregateCalls& calls, const char* name,
                 AggregateFunctionPtr function, unsigned result, Oid type) {
  AggregateCall call;
  call.function = std::move(function);
  if (use.arguments != NIL) call.arguments = {calls.Argument(use, use.argument())};
  return calls.Result(use, name, std::move(call), result, type);
}

ValueKind KindOfArgument(const AggregateUse& use) { return ColumnTypeOf(use.argument()).kind; }

Expr* LowerCount(const AggregateUse& use, AggregateCalls& calls) {
  if (use.distinct == nullptr) return ResultOver(use, calls, "count", MakeCount(), 0, INT8OID);
  AggregateCall call;
  call.function = MakeCount();
  // A row that the query makes counts even if its fields are NULL.
  if (IsA(use.argument(), RowExpr)) return calls.Result(use, "count", std::move(call), 0, INT8OID);
  // The normal form is NULL when the value is, and is at hand.
  const KeyForm form = pg::Call([&] {
    return EqualityFormOf(TypeOf(use.argument()), InvalidOid, exprCollation(AsNode(use.argument())))
        .value_or(KeyForm::kAsItIs);
  });
  call.arguments = {calls.Argument(use, use.argument(), form)};
  return calls.Result(use, "count", std::move(call), 0, INT8OID);
}

Expr* LowerIntegerSum(const AggregateUse& use, AggregateCalls& calls) {
  const unsigned result = use.type == INT8OID ? IntegerSum::kAsBigint : IntegerSum::kAsNumeric;
  return ResultOver(use, calls, "integer sum", MakeIntegerSum(), result, use.type);
}

// `function` gives a sum and a count. With no rows the sum is NULL, so nothing is divided by zero.
Expr* Mean(const AggregateUse& use, AggregateCalls& calls, const char* name,
           const AggregateFunctionPtr& function) {
  Expr* sum = ResultOver(use, calls, name, function, 0, use.type);
  Expr* count = ResultOver(use, calls, name, function, 1, INT8OID);
  return pg::Call([&] {
    return use.type == NUMERICOID
               ? MakeCall(F_NUMERIC_DIV, {sum, MakeCall(F_NUMERIC_INT8, {count})})
               : MakeCall(F_INTERVAL_DIV, {sum, MakeCall(F_FLOAT8_INT8, {count})});
  });
}

Expr* LowerIntegerMean(const AggregateUse& use, AggregateCalls& calls) {
  return Mean(use, calls, "integer sum", MakeIntegerSum());
}

Expr* LowerNumericSum(const AggregateUse& use, AggregateCalls& calls) {
  return ResultOver(use, calls, "numeric sum", MakeNumericSum(), 0, use.type);
}
Expr* LowerNumericMean(const AggregateUse& use, AggregateCalls& calls) {
  return Mean(use, calls, "numeric sum", MakeNumericSum());
}

Expr* LowerIntervalSum(const AggregateUse& use, AggregateCalls& calls) {
  return ResultOver(use, calls, "interval sum", MakeIntervalSum(kIntervalsMayBeInfinite), 0,
                    use.type);
}
Expr* LowerIntervalMean(const AggregateUse& use, AggregateCalls& calls) {
  return Mean(use, calls, "interval sum", MakeIntervalSum(kIntervalsMayBeInfinite));
}

Expr* LowerFloatSum(const AggregateUse& use, AggregateCalls& calls) {
  return ResultOver(use, calls, "float sum", MakeFloatSum(KindOfArgument(use)), 0, use.type);
}
Expr* LowerFloatMean(const AggregateUse& use, AggregateCalls& calls) {
  return ResultOver(use, calls, "float mean", MakeFloatMean(KindOfArgument(use)), 0, use.type);
}
template <FloatMoments::Result kResult>
Expr* LowerMoment(const AggregateUse& use, AggregateCalls& calls) {
  return ResultOver(use, calls, "moments", MakeFloatMoments(), kResult, use.type);
}

template <bool kIsOfSample, bool kTakesRoot>
Expr* LowerExactMoment(const AggregateUse& use, AggregateCalls& calls) {
  return LowerExactVariance(use, calls, kIsOfSample, kTakesRoot);
}

template <PairStatistic kStatistic>
Expr* LowerPairStatistic(const AggregateUse& use, AggregateCalls& calls) {
  AggregateCall call;
  call.function = MakePairStatistics();
  call.arguments = {calls.Argument(use, use.argument(0)), calls.Argument(use, use.argument(1))};
  return calls.Result(use, "pairs", std::move(call), static_cast<unsigned>(kStatistic), use.type);
}
// Merging the states of a sliding frame would not leave a constant's deviations at zero.
template <PairStatistic kStatistic>
constexpr AggregateRule kPairRule = {.lower = LowerPairStatistic<kStatistic>,
                                     .serves_windows = false};

template <BitOperation kOperation>
Expr* LowerBitwise(const AggregateUse& use, AggregateCalls& calls) {
  return ResultOver(use, calls, Format("bits %d", static_cast<int>(kOperation)).c_str(),
                    MakeBitwise(kOperation), 0, use.type);
}

constexpr AggregateRule CollectionRule(decltype(AggregateRule::lower) lower,
                                       decltype(AggregateRule::obstacle) obstacle) {
  return {.lower = lower, .obstacle = obstacle, .serves_windows = false, .collects = true};
}

// Of the aggregate, if it is a min or a max. Jumps.
Oid SortOperatorOf(Oid function) {
  HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function));
  if (tuple == nullptr) return InvalidOid;
  const Oid sort_operator = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(tuple))->aggsortop;
  ReleaseSysCache(tuple);
  return sort_operator;
}

Expr* ChosenValue(const AggregateUse& use, AggregateCalls& calls, const KeyOrder& order,
                  const std::string& name, bool takes_counts) {
  AggregateCall call;
  call.function = MakeChosenValue(KindOfArgument(use), order.key);
  call.arguments = {calls.Argument(use, use.argument()),
                    calls.Argument(use, use.argument(), order.form)};
  call.takes_counts = takes_counts;
  return calls.Result(use, name, std::move(call), 0, use.type);
}

Expr* LowerExtreme(const AggregateUse& given, AggregateCalls& calls) {
  AggregateUse use = given;
  use.distinct = nullptr;
  const Oid sort_operator = pg::Call([&] { return SortOperatorOf(use.function); });
  const KeyOrder order = OrderOfKey(use.argument(), sort_operator, false, use.collation);
  const ValueKind kind = KindOfArgument(use);
  if (IsBytes(kind) || order.key.collator || order.form == KeyForm::kUnsigned) {
    return ChosenValue(use, calls, order, Format("extreme %u %u", sort_operator, use.collation),
                       false);
  }
  const bool greatest = order.key.descending;
  return ResultOver(use, calls, greatest ? "greatest" : "least", MakeExtreme(kind, greatest), 0,
                    use.type);
}

Expr* LowerMode(const AggregateUse& use, AggregateCalls& calls) {
  const Oid collation = pg::Call([&] { return exprCollation(AsNode(use.argument())); });
  return ChosenValue(use, calls, OrderOfKey(use.argument(), use.order->sortop, false, collation),
                     Format("mode %u %u", use.order->sortop, collation), true);
}

const char* ObstacleToMode(const AggregateUse& use) {
  const bool is_hashable =
      EqualityFormOf(TypeOf(use.argument()), use.order->eqop, exprCollation(AsNode(use.argument())))
          .has_value();
  return is_hashable ? nullptr : "the values of a mode cannot be hashed by their bytes";
}

struct BuiltInAggregate {
  std::initializer_list<Oid> functions;
  AggregateRule rule;
};

const BuiltInAggregate kBuiltInAggregates[] = {
    {{F_COUNT_, F_COUNT_ANY}, {LowerCount}},
    {{F_SUM_INT2, F_SUM_INT4, F_SUM_INT8}, {LowerIntegerSum}},
    {{F_AVG_INT2, F_AVG_INT4, F_AVG_INT8}, {LowerIntegerMean}},
    {{F_SUM_NUMERIC}, {LowerNumericSum}},
    {{F_AVG_NUMERIC}, {LowerNumericMean}},
    {{F_SUM_INTERVAL}, {LowerIntervalSum}},
    {{F_AVG_INTERVAL}, {LowerIntervalMean}},
    {{F_SUM_FLOAT4, F_SUM_FLOAT8}, {LowerFloatSum}},
    {{F_AVG_FLOAT4, F_AVG_FLOAT8}, {LowerFloatMean}},
    {{F_VAR_POP_FLOAT4, F_VAR_POP_FLOAT8}, {LowerMoment<FloatMoments::kPopulationVariance>}},
    {{F_VAR_SAMP_FLOAT4, F_VAR_SAMP_FLOAT8, F_VARIANCE_FLOAT4, F_VARIANCE_FLOAT8},
     {LowerMoment<FloatMoments::kSampleVariance>}},
    {{F_STDDEV_POP_FLOAT4, F_STDDEV_POP_FLOAT8}, {LowerMoment<FloatMoments::kPopulationDeviation>}},
    {{F_STDDEV_SAMP_FLOAT4, F_STDDEV_SAMP_FLOAT8, F_STDDEV_FLOAT4, F_STDDEV_FLOAT8},
     {LowerMoment<FloatMoments::kSampleDeviation>}},
    {{F_VAR_POP_INT2, F_VAR_POP_INT4, F_VAR_POP_INT8, F_VAR_POP_NUMERIC},
     {LowerExactMoment<false, false>}},
    {{F_VAR_SAMP_INT2, F_VAR_SAMP_INT4, F_VAR_SAMP_INT8, F_VAR_SAMP_NUMERIC, F_VARIANCE_INT2,
      F_VARIANCE_INT4, F_VARIANCE_INT8, F_VARIANCE_NUMERIC},
     {LowerExactMoment<true, false>}},
    {{F_STDDEV_POP_INT2, F_STDDEV_POP_INT4, F_STDDEV_POP_INT8, F_STDDEV_POP_NUMERIC},
     {LowerExactMoment<false, true>}},
    {{F_STDDEV_SAMP_INT2, F_STDDEV_SAMP_INT4, F_STDDEV_SAMP_INT8, F_STDDEV_SAMP_NUMERIC,
      F_STDDEV_INT2, F_STDDEV_INT4, F_STDDEV_INT8, F_STDDEV_NUMERIC},
     {LowerExactMoment<true, true>}},
    {{F_REGR_AVGX}, kPairRule<PairStatistic::kMeanOfX>},
    {{F_REGR_AVGY}, kPairRule<PairStatistic::kMeanOfY>},
    {{F_REGR_SXX}, kPairRule<PairStatistic::kSquaresOfX>},
    {{F_REGR_SYY}, kPairRule<PairStatistic::kSquaresOfY>},
    {{F_REGR_SXY}, kPairRule<PairStatistic::kProducts>},
    {{F_COVAR_POP}, kPairRule<PairStatistic::kPopulationCovariance>},
    {{F_COVAR_SAMP}, kPairRule<PairStatistic::kSampleCovariance>},
    {{F_CORR}, kPairRule<PairStatistic::kCorrelation>},
    {{F_REGR_R2}, kPairRule<PairStatistic::kDetermination>},
    {{F_REGR_SLOPE}, kPairRule<PairStatistic::kSlope>},
    {{F_REGR_INTERCEPT}, kPairRule<PairStatistic::kIntercept>},
    {{F_REGR_COUNT}, kPairRule<PairStatistic::kCount>},
    {{F_BIT_AND_INT2, F_BIT_AND_INT4, F_BIT_AND_INT8}, {LowerBitwise<BitOperation::kAnd>}},
    {{F_BIT_OR_INT2, F_BIT_OR_INT4, F_BIT_OR_INT8}, {LowerBitwise<BitOperation::kOr>}},
    {{F_BIT_XOR_INT2, F_BIT_XOR_INT4, F_BIT_XOR_INT8}, {LowerBitwise<BitOperation::kXor>}},
    {{F_STRING_AGG_TEXT_TEXT, F_STRING_AGG_BYTEA_BYTEA},
     CollectionRule(LowerJoinedStrings, ObstacleToJoinedStrings)},
    {{F_ARRAY_AGG_ANYNONARRAY}, CollectionRule(LowerArrayOfValues, ObstacleToArrayOfValues)},
    {{F_JSONB_AGG}, CollectionRule(LowerJsonbOfValues, ObstacleToArrayOfValues)},
    {{F_MODE}, {LowerMode, ObstacleToMode}},
    {{F_PERCENTILE_DISC_FLOAT8_ANYELEMENT, F_PERCENTILE_DISC__FLOAT8_ANYELEMENT},
     {LowerDiscretePercentile, ObstacleToPercentile}},
    {{F_PERCENTILE_CONT_FLOAT8_FLOAT8, F_PERCENTILE_CONT__FLOAT8_FLOAT8,
      F_PERCENTILE_CONT_FLOAT8_INTERVAL, F_PERCENTILE_CONT__FLOAT8_INTERVAL},
     {LowerContinuousPercentile, ObstacleToPercentile}},
};

constexpr AggregateRule kExtremeRule = {LowerExtreme};

}  // namespace

const AggregateRule* RuleFor(Oid function) {
  if (function >= FirstGenbkiObjectId) return OwnRuleFor(function);
  for (const BuiltInAggregate& known : kBuiltInAggregates) {
    if (std::ranges::count(known.functions, function) > 0) return &known.rule;
  }
  // Every min and max, and bool_and and bool_or.
  return OidIsValid(SortOperatorOf(function)) ? &kExtremeRule : nullptr;
}

}  // namespace columnar
