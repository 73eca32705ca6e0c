#pragma once

// The aggregates that the engine has. executor/engine/aggregate_table.cpp says which of
// PostgreSQL's each one computes.

#include "engine/aggregates/aggregate_function.h"
#include "engine/sort/row_order.h"

namespace columnar {

// Of all rows, or of those where its argument is not NULL.
AggregateFunctionPtr MakeCount();

// Its results are the sum as a numeric, the count, and the sum as a bigint.
AggregateFunctionPtr MakeIntegerSum();
// Raises an error for a sum that is no bigint.
AggregateFunctionPtr MakeCheckedBigintSum();
// Its results are the sum and the count.
AggregateFunctionPtr MakeNumericSum();
// Of numerics that are squares already. Raises an error if they have been rounded.
AggregateFunctionPtr MakeSumOfSquares();
AggregateFunctionPtr MakeIntervalSum(bool knows_infinity);
AggregateFunctionPtr MakeFloatSum(ValueKind kind);
AggregateFunctionPtr MakeFloatMean(ValueKind kind);
// Its results are those of FloatMoments.
AggregateFunctionPtr MakeFloatMoments();

enum class PairStatistic : uint8_t {
  kMeanOfX,
  kMeanOfY,
  kSquaresOfX,
  kSquaresOfY,
  kProducts,
  kPopulationCovariance,
  kSampleCovariance,
  kCorrelation,
  kDetermination,
  kSlope,
  kIntercept,
  kCount,
};
// Takes y and x, as doubles, and has a result for each of those.
AggregateFunctionPtr MakePairStatistics();

enum class BitOperation : uint8_t { kAnd, kOr, kXor };
AggregateFunctionPtr MakeBitwise(BitOperation operation);

// Of integers or floats.
AggregateFunctionPtr MakeExtreme(ValueKind kind, bool greatest);
// Takes a value and its key in `order`, and gives the value that sorts first. With a third
// argument, such as how many rows have the value, the greatest of that decides first.
AggregateFunctionPtr MakeChosenValue(ValueKind kind, const OrderKey& order);

// Any value of the group that is not NULL. It keeps the spelling of a key that has a normal form.
AggregateFunctionPtr MakeAnyValue(ValueKind kind);

struct Percentile {
  double fraction = 0;
  // A continuous one lies between a lower and an upper value, at a proportion of the way.
  enum class Part : uint8_t {
    kDiscrete,
    kLower,
    kUpper,
    kProportion,
    kInterpolated
  } part = Part::kDiscrete;
};
// A result for each of `wanted`. It takes a value, and its key too unless it is an integer or a
// float without a collator. Only those can be kInterpolated, which gives a double.
AggregateFunctionPtr MakePercentiles(ValueKind kind, const OrderKey& order, bool has_key,
                                     std::vector<Percentile> wanted);

}  // namespace columnar
