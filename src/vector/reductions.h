#pragma once

// The running states of the built-in aggregates. Each has a Value type and these operations:
//   Add(value)
//   AddStretch(values, nulls, count)   optional; false if the values must be added one by one
//   AddZone(zone, rows)                optional; false if the block must be read

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/error.h"
#include "vector/column_access.h"
#include "vector/expression.h"
#include "vector/grouper.h"
#include "vector/simd.h"

namespace columnar {

[[noreturn]] inline void ThrowSumOverflow() {
  throw Error(sqlstate::kNumericValueOutOfRange, "value out of range: overflow");
}

struct IntegerSum {
  using Value = int64_t;
  __int128 sum = 0;
  int64_t count = 0;

  void Add(int64_t value) {
    sum += value;
    ++count;
  }
  bool AddStretch(const int64_t* values, const uint8_t* nulls, size_t size) {
    constexpr int64_t kSafe = INT64_MAX / kMaxBatchRows;
    const simd::IntegerSummary summary = simd::SummarizeIntegers(values, nulls, size);
    if (summary.min < -kSafe || summary.max > kSafe) return false;
    sum += summary.wrapped_sum;
    count += summary.count;
    return true;
  }
  bool AddZone(const Zone& zone, uint32_t rows) {
    if (!zone.values.has_sum) return !zone.has_values;
    sum += zone.values.sum;
    count += rows - zone.values.null_count;
    return true;
  }
};

template <bool kGreatest>
struct IntegerExtreme {
  using Value = int64_t;
  int64_t best = kGreatest ? INT64_MIN : INT64_MAX;
  bool has_value = false;

  void Add(int64_t value) {
    best = kGreatest ? std::max(best, value) : std::min(best, value);
    has_value = true;
  }
  bool AddStretch(const int64_t* values, const uint8_t* nulls, size_t size) {
    const simd::IntegerSummary summary = simd::SummarizeIntegers(values, nulls, size);
    if (summary.count > 0) Add(kGreatest ? summary.max : summary.min);
    return true;
  }
  bool AddZone(const Zone& zone, uint32_t /*rows*/) {
    if (!zone.values.has_bounds) return !zone.has_values;
    Add(kGreatest ? zone.values.max_integer : zone.values.min_integer);
    return true;
  }
};

// Of 0 and -0 PostgreSQL keeps the later, so a zero is never taken from a summary.
template <bool kGreatest>
struct FloatExtreme {
  using Value = double;
  double best = 0;
  bool has_value = false;

  void Add(double value) {
    const int order = CompareValues(value, best);
    if (!has_value || (kGreatest ? order >= 0 : order <= 0)) best = value;
    has_value = true;
  }
  bool AddStretch(const double* values, const uint8_t* nulls, size_t size) {
    const simd::FloatSummary summary = simd::SummarizeFloats(values, nulls, size);
    if (summary.count == 0) return true;
    return !std::isnan(summary.sum) && AddUnlessZero(kGreatest ? summary.max : summary.min);
  }
  bool AddZone(const Zone& zone, uint32_t /*rows*/) {
    if (!zone.values.has_bounds) return !zone.has_values;
    return AddUnlessZero(kGreatest ? zone.values.max_float : zone.values.min_float);
  }
  bool AddUnlessZero(double value) {
    if (value != 0) Add(value);
    return value != 0;
  }
};

// Adds in the order of the rows and in the precision of Float, so that it rounds as PostgreSQL
// does.
template <typename Float>
struct FloatSum {
  using Value = double;
  Float sum = -0.0;  // the one value that changes no other when added to it
  int64_t count = 0;

  void Add(double value) {
    const Float next = sum + static_cast<Float>(value);
    if (std::isinf(next) && !std::isinf(sum) && !std::isinf(value)) ThrowSumOverflow();
    sum = next;
    ++count;
  }
};

// A sum of single-precision values in double precision, which has digits to spare for any order.
struct WidenedSum {
  using Value = double;
  double sum = 0;
  int64_t count = 0;

  void Add(double value) {
    sum += value;
    ++count;
  }
  bool AddStretch(const double* values, const uint8_t* nulls, size_t size) {
    const simd::FloatSummary summary = simd::SummarizeFloats(values, nulls, size);
    sum += summary.sum;
    count += summary.count;
    return true;
  }
};

// Youngs and Cramer's running variance.
struct FloatMoments {
  using Value = double;
  double count = 0;
  double sum = 0;
  double squared_deviations = 0;

  void Add(double value) {
    const bool was_finite = !std::isinf(sum) && !std::isinf(value);
    const double earlier = count;
    count += 1;
    sum += value;
    if (earlier == 0) {
      if (!std::isfinite(value)) squared_deviations = NAN;
      return;
    }
    const double deviation = value * count - sum;
    squared_deviations += deviation * deviation / (count * earlier);
    if (std::isinf(sum) || std::isinf(squared_deviations)) {
      if (was_finite) ThrowSumOverflow();
      squared_deviations = NAN;
    }
  }
};

// The same for an average, which needs the deviations only where they overflow.
struct FloatMean : FloatMoments {
  void Add(double value) {
    constexpr double kHarmless = 1e100;
    if (std::abs(value) < kHarmless && std::abs(sum) < kHarmless) [[likely]] {
      count += 1;
      sum += value;
    } else {
      FloatMoments::Add(value);
    }
  }
};

template <typename Value>
struct ReductionScratch {
  Buffer<Value> values;
  Buffer<uint8_t> left_out;
};

// Adds each row's value, unless it is NULL, to the state of its group.
template <typename State>
void Reduce(const Column& column, const GroupedRows& grouped, State* states,
            ReductionScratch<typename State::Value>& scratch) {
  const auto* values = FlatValues(column, grouped.rows, scratch.values);
  const uint8_t* nulls = column.nulls.empty() ? nullptr : column.nulls.data();
  if (grouped.runs.empty()) {
    const GroupId* group_of_row = grouped.group_of_row;
    for (const uint16_t row : grouped.rows) {
      if (nulls == nullptr || nulls[row] == 0) states[group_of_row[row]].Add(values[row]);
    }
    return;
  }
  // Counting the few missing rows as NULL lets a run be summarised in one stretch.
  if (!grouped.missing.empty()) {
    scratch.left_out = column.nulls;
    if (nulls == nullptr) scratch.left_out.assign(column.rows, 0);
    for (const uint16_t row : grouped.missing) scratch.left_out[row] = 1;
    nulls = scratch.left_out.data();
  }
  grouped.ForEachRun([&](GroupId group, Rows rows) {
    if constexpr (requires { &State::AddStretch; }) {
      if ((IsContiguous(rows) || !grouped.missing.empty()) &&
          states[group].AddStretch(values + rows[0], nulls == nullptr ? nullptr : nulls + rows[0],
                                   SpanOf(rows))) {
        return;
      }
    }
    State state = states[group];
    for (const uint16_t row : rows) {
      if (nulls == nullptr || nulls[row] == 0) state.Add(values[row]);
    }
    states[group] = state;
  });
}

}  // namespace columnar
