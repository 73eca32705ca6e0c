#pragma once

// The extension's own aggregates, whose arithmetic is in src/summary.

#include <functional>

#include "engine/aggregates/functions.h"
#include "summary/point_array.h"
#include "summary/range_samples.h"

namespace columnar {

// How the values of a type become the hashes of a DistinctSketch. Any thread may call these.
struct ValueHasher {
  uint64_t (*of_integer)(int64_t value) = nullptr;  // null for the integer itself
  uint64_t (*of_bytes)(std::string_view value) = nullptr;
  bool takes_sketches = false;
};

enum DistinctResult : uint8_t { kDistinctCount, kDistinctSketchValue };
AggregateFunctionPtr MakeApproximateDistinct(ValueHasher hasher);

// Takes doubles, or sketches. Its results are the sketch, and its value at each of `wanted`.
AggregateFunctionPtr MakeApproximatePercentiles(std::vector<Percentile> wanted);

// Takes a fraction, a bound and a count.
AggregateFunctionPtr MakeHistogramQuantile();

// These take a value and a time.
AggregateFunctionPtr MakeCounterIncrease();
AggregateFunctionPtr MakeRangeFunction(RangeFunction function, RangeSteps steps,
                                       const PointArrayLayout& layout);

enum class TimedChoice : uint8_t { kFirst, kLast, kLastNotNull };
// Three-way, for different values of one instant, as BytesOfValue gives them. Any thread may call
// it.
using TieOrder = std::function<int(std::string_view left, std::string_view right)>;
// Without `tie_order`, values are ordered by their bytes, a number's highest first.
AggregateFunctionPtr MakeTimedValue(TimedChoice choice, ValueKind kind, TieOrder tie_order);

// These take serialised states, and give their merged one.
AggregateFunctionPtr MakeStateMerger(PackedKind kind);
AggregateFunctionPtr MakeTimedStateMerger(bool keeps_last);

}  // namespace columnar
