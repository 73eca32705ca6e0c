#pragma once

// The states of aggregates over integers and floats. See state_aggregate.h.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/error.h"
#include "vector/column_access.h"
#include "vector/expression.h"
#include "vector/numeric.h"
#include "vector/simd.h"

namespace columnar {

[[noreturn]] inline void ThrowSumOverflow() {
  throw Error(sqlstate::kNumericValueOutOfRange, "value out of range: overflow");
}

struct RowCount {
  static constexpr bool kCounts = true;
  int64_t count = 0;

  void AddRows(size_t rows) { count += static_cast<int64_t>(rows); }
  bool AddZone(const Zone& zone, uint32_t rows) {
    AddRows(zone.has_nulls ? (zone.has_values ? rows - zone.values.null_count : 0) : rows);
    return true;
  }
  void Merge(const RowCount& later) { count += later.count; }
  void Finish(unsigned /*result*/, Column& out) const { out.AppendInteger(count); }
};

struct IntegerSum {
  using Value = int64_t;
  enum Result : uint8_t { kAsNumeric, kCount, kAsBigint };
  // Together they are 128 bits. While `low` does not wrap, `high` is zero and packs to nothing.
  int64_t low = 0;
  int64_t high = 0;
  int64_t count = 0;

  void Add(int64_t value) { Merge({value, 0, 1}); }
  bool AddStretch(const int64_t* values, const uint8_t* nulls, size_t size) {
    constexpr int64_t kSafe = INT64_MAX / kMaxBatchRows;
    const simd::IntegerSummary summary = simd::SummarizeIntegers(values, nulls, size);
    if (summary.min >= -kSafe && summary.max <= kSafe) {
      Merge({summary.wrapped_sum, 0, summary.count});
      return true;
    }
    // The upper halves add up without overflow, and the wrapped sum then tells that of the lower.
    int64_t upper = 0;
    if (nulls == nullptr) {
      for (size_t i = 0; i < size; ++i) upper += values[i] >> 32;
    } else {
      for (size_t i = 0; i < size; ++i) upper += (values[i] >> 32) * int64_t{nulls[i] == 0};
    }
    const uint64_t lower =
        static_cast<uint64_t>(summary.wrapped_sum) - (static_cast<uint64_t>(upper) << 32);
    const __int128 sum = static_cast<__int128>(upper) * (int64_t{1} << 32) + lower;
    const auto wrapped = static_cast<int64_t>(sum);
    Merge({wrapped, static_cast<int64_t>((sum - wrapped) >> 64), summary.count});
    return true;
  }
  bool AddZone(const Zone& zone, uint32_t rows) {
    if (!zone.values.has_sum) return !zone.has_values;
    Merge({zone.values.sum, 0, rows - zone.values.null_count});
    return true;
  }
  void Merge(const IntegerSum& later) {
    const int64_t wraps = __builtin_add_overflow(low, later.low, &low) ? 1 : 0;
    high += later.high + wraps * ((later.low >> 63) | 1);
    count += later.count;
  }
  void Finish(unsigned result, Column& out) const {
    if (result == kCount) return out.AppendInteger(count);
    if (count == 0) return out.AppendNull();
    if (result == kAsBigint) return out.AppendInteger(low);
    AppendDecimal({static_cast<__int128>(high) * (__int128{1} << 64) + low, 0}, out);
  }
};

// A state of its own, because a window finishes every result of a state.
struct CheckedBigintSum : IntegerSum {
  void Finish(unsigned /*result*/, Column& out) const {
    if (high != 0) throw Error(sqlstate::kNumericValueOutOfRange, "bigint out of range");
    IntegerSum::Finish(kAsBigint, out);
  }
};

template <bool kGreatest>
struct IntegerExtreme {
  using Value = int64_t;
  int64_t best = kGreatest ? INT64_MIN : INT64_MAX;
  int64_t has_value = 0;

  void Add(int64_t value) {
    best = kGreatest ? std::max(best, value) : std::min(best, value);
    has_value = 1;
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
  void Merge(const IntegerExtreme& later) {
    if (later.has_value != 0) Add(later.best);
  }
  void Finish(unsigned /*result*/, Column& out) const {
    has_value != 0 ? out.AppendInteger(best) : out.AppendNull();
  }
};

// `Operation` leaves a value as it is if the other operand is `kNeutral`.
template <typename Operation, int64_t kNeutral>
struct CombinedBits {
  using Value = int64_t;
  int64_t bits = kNeutral;
  int64_t has_value = 0;

  void Add(int64_t value) { Merge({value, 1}); }
  void Merge(const CombinedBits& later) {
    bits = Operation()(bits, later.bits);
    has_value |= later.has_value;
  }
  void Finish(unsigned /*result*/, Column& out) const {
    has_value != 0 ? out.AppendInteger(bits) : out.AppendNull();
  }
};

// Of 0 and -0 PostgreSQL keeps the later, so a zero is never taken from a summary.
template <bool kGreatest>
struct FloatExtreme {
  using Value = double;
  double best = 0;
  int64_t has_value = 0;

  void Add(double value) {
    const int order = CompareValues(value, best);
    if (has_value == 0 || (kGreatest ? order >= 0 : order <= 0)) best = value;
    has_value = 1;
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
  void Merge(const FloatExtreme& later) {
    if (later.has_value != 0) Add(later.best);
  }
  void Finish(unsigned /*result*/, Column& out) const {
    has_value != 0 ? out.AppendFloat(best) : out.AppendNull();
  }
};

// Adds in the order of the rows and in the precision of Float, so that it rounds as PostgreSQL
// does.
template <typename Float>
struct FloatSum {
  using Value = double;
  double sum = -0.0;  // the one value that changes no other when added to it
  int64_t count = 0;

  void Add(double value) {
    const Float next = static_cast<Float>(sum) + static_cast<Float>(value);
    if (std::isinf(next) && !std::isinf(sum) && !std::isinf(value)) ThrowSumOverflow();
    sum = next;
    ++count;
  }
  void Merge(const FloatSum& later) {
    Add(later.sum);
    count += later.count - 1;
  }
  void Finish(unsigned /*result*/, Column& out) const {
    count != 0 ? out.AppendFloat(sum) : out.AppendNull();
  }
};

// The mean of single-precision values in double precision, which has digits to spare for any order.
struct WidenedMean {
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
  void Merge(const WidenedMean& later) {
    sum += later.sum;
    count += later.count;
  }
  void Finish(unsigned /*result*/, Column& out) const {
    count != 0 ? out.AppendFloat(sum / static_cast<double>(count)) : out.AppendNull();
  }
};

// Youngs and Cramer's running variance.
struct FloatMoments {
  using Value = double;
  enum Result : uint8_t {
    kMean,
    kPopulationVariance,
    kSampleVariance,
    kPopulationDeviation,
    kSampleDeviation,
    kResults
  };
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
  void Merge(const FloatMoments& later) {
    if (later.count == 0) return;
    if (count == 0) return static_cast<void>(*this = later);
    const double gap = sum / count - later.sum / later.count;
    const FloatMoments both = {count + later.count, sum + later.sum,
                               squared_deviations + later.squared_deviations +
                                   count * later.count * gap * gap / (count + later.count)};
    if ((std::isinf(both.sum) && !std::isinf(sum) && !std::isinf(later.sum)) ||
        std::isinf(both.squared_deviations)) {
      ThrowSumOverflow();
    }
    *this = both;
  }
  void Finish(unsigned result, Column& out) const {
    const double divisor =
        count - (result == kSampleVariance || result == kSampleDeviation ? 1 : 0);
    if (divisor <= 0) return out.AppendNull();
    const double quotient = (result == kMean ? sum : squared_deviations) / divisor;
    out.AppendFloat(result >= kPopulationDeviation ? std::sqrt(quotient) : quotient);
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

}  // namespace columnar
