#include "functions/bucket_mapper.h"

#include <algorithm>
#include <limits>

#include "functions/calendar.h"
#include "functions/integer_datum.h"
#include "functions/time_grid.h"

namespace columnar {
namespace {

constexpr int64_t kLowestRaw = std::numeric_limits<int64_t>::min();
constexpr int64_t kHighestRaw = std::numeric_limits<int64_t>::max();

// How far back the start of an offset span is looked for. A run may always be shorter than its
// bucket, so this only trades the cost of a search against the number of searches.
constexpr int64_t kSpanLookBack = 400 * USECS_PER_DAY;

Datum EpochSeconds(int64_t timestamp, int scale) {
  if (TIMESTAMP_NOT_FINITE(timestamp)) {
    return DirectFunctionCall3(numeric_in,
                               CStringGetDatum(timestamp < 0 ? "-Infinity" : "Infinity"),
                               ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
  }
  if (scale == 0) {
    return NumericGetDatum(int64_to_numeric(timestamp / USECS_PER_SEC + kUnixEpochSeconds));
  }
  const Datum seconds =
      DirectFunctionCall2(numeric_add, NumericGetDatum(int64_div_fast_to_numeric(timestamp, 6)),
                          NumericGetDatum(int64_to_numeric(kUnixEpochSeconds)));
  return DirectFunctionCall2(numeric_round, seconds, Int32GetDatum(scale));
}

int64_t TimestampOfEpochSeconds(Datum seconds, int scale) {
  if (numeric_is_inf(DatumGetNumeric(seconds))) {
    return DatumGetFloat8(DirectFunctionCall1(numeric_float8, seconds)) < 0 ? DT_NOBEGIN : DT_NOEND;
  }
  if (scale == 0) {
    return (DatumGetInt64(DirectFunctionCall1(numeric_int8, seconds)) - kUnixEpochSeconds) *
           USECS_PER_SEC;
  }
  const Datum since_2000 = DirectFunctionCall2(
      numeric_sub, seconds, NumericGetDatum(int64_to_numeric(kUnixEpochSeconds)));
  return DatumGetInt64(DirectFunctionCall1(
      numeric_int8, DirectFunctionCall2(numeric_mul, since_2000,
                                        NumericGetDatum(int64_to_numeric(USECS_PER_SEC)))));
}

int64_t KeyOfFloat(double result) {
  if (result >= 0x1p63) return kHighestRaw;
  return result <= -0x1p63 ? kLowestRaw : static_cast<int64_t>(result);
}

}  // namespace

BucketMapper::BucketMapper(const Bucket& bucket)
    : bucket_(bucket), first_regular_(kLowestRaw), last_regular_(kHighestRaw) {
  if (bucket.grid != BucketGrid::kIntegers) {
    first_regular_ = StartOfYear(1400);
    last_regular_ = StartOfYear(bucket.form == BucketForm::kEpochNumeric ? 2600 : 10000) - 1;
  }
  if (bucket.zone == nullptr) span_ = {first_regular_, last_regular_, 0};
}

void BucketMapper::CoverWithSpan(int64_t value) {
  if (value >= span_.first && value <= span_.last) return;
  span_ = OffsetSpanFrom(bucket_.zone, value - kSpanLookBack);
  while (span_.last < value) span_ = OffsetSpanFrom(bucket_.zone, span_.last + 1);
  span_.first = std::max(span_.first, first_regular_);
  span_.last = std::min(span_.last, last_regular_);
}

int64_t BucketMapper::Resolve(int64_t local) const {
  const int64_t guess = local - span_.offset;
  if (guess >= span_.first + kAmbiguityMargin && guess <= span_.last - kAmbiguityMargin) {
    return guess;
  }
  pg_tm fields{};
  fsec_t fraction = 0;
  timestamp2tm(local, nullptr, &fields, &fraction, nullptr, nullptr);
  return local + DetermineTimeZoneOffset(&fields, bucket_.zone) * USECS_PER_SEC;
}

void BucketMapper::Move(int64_t value) {
  if (bucket_.rounds_toward_zero) return MoveTowardZero(value);
  if (bucket_.grid == BucketGrid::kIntegers) return MoveAmongIntegers(value);
  if (!IsRegular(value)) return MoveIrregular(value);

  CoverWithSpan(value);
  const int64_t local = value + span_.offset;
  int64_t start = 0;
  int64_t end = 0;
  if (bucket_.grid == BucketGrid::kFixed) {
    start = local - FloorModulo(local - bucket_.origin, bucket_.width);
    end = start + bucket_.width;
  } else {
    int64_t month = MonthOf(local);
    month -= FloorModulo(month - bucket_.origin, bucket_.width);
    start = StartOfMonth(month);
    end = StartOfMonth(month + bucket_.width);
  }
  run_.first = std::max(start - span_.offset, span_.first);
  run_.last = std::min(end - span_.offset - 1, span_.last);
  if (bucket_.form == BucketForm::kDate) {
    run_.key = start / USECS_PER_DAY;
  } else if (bucket_.zone_rule == BucketZoneRule::kResolveOffset) {
    run_.key = Resolve(start);
  } else if (bucket_.zone_rule == BucketZoneRule::kEntry && start - span_.offset <= span_.first) {
    run_.key = EntryInto({start, end}, value, bucket_.zone);
  } else if (bucket_.zone_rule == BucketZoneRule::kStayLocal) {
    run_.key = start;
  } else {
    run_.key = start - span_.offset;
  }
}

void BucketMapper::MoveAmongIntegers(int64_t value) {
  const int64_t least = LeastIntegerOf(bucket_.result_type);
  run_.key = StartOfIntegerBucket(value, bucket_.origin, bucket_.width, least);
  run_.first = std::min(run_.key, value);
  const int64_t ahead =
      bucket_.width - 1 - DistanceIntoBucket(value, bucket_.origin, bucket_.width);
  if (__builtin_add_overflow(value, ahead, &run_.last)) run_.last = kHighestRaw;
}

void BucketMapper::MoveTowardZero(int64_t value) {
  const int64_t quotient = value / bucket_.width;
  const int64_t start = quotient * bucket_.width;
  run_ = {start, start, start};
  if (start <= 0 && __builtin_sub_overflow(start, bucket_.width - 1, &run_.first)) {
    run_.first = kLowestRaw;
  }
  if (start >= 0 && __builtin_add_overflow(start, bucket_.width - 1, &run_.last)) {
    run_.last = kHighestRaw;
  }
  if (bucket_.form == BucketForm::kFloat8) {
    // Past 2^53 neighbouring buckets can round to one float, and must then share a key.
    run_.key = KeyOfFloat(static_cast<double>(quotient) * static_cast<double>(bucket_.width));
  }
}

void BucketMapper::MoveIrregular(int64_t value) {
  MemoryContext scratch =
      AllocSetContextCreate(CurrentMemoryContext, "irregular bucket", ALLOCSET_SMALL_SIZES);
  MemoryContext outer = MemoryContextSwitchTo(scratch);
  Const* argument = makeConst(bucket_.source_type, -1, InvalidOid, sizeof(int64),
                              Int64GetDatum(value), false, FLOAT8PASSBYVAL);
  Expr* call = expression_planner(ApplyBucket(bucket_, &argument->xpr));
  const int64_t key =
      KeyOf(castNode(Const, evaluate_expr(call, bucket_.result_type, -1, InvalidOid))->constvalue);
  MemoryContextSwitchTo(outer);
  MemoryContextDelete(scratch);
  run_ = {value, value, key};
}

void BucketMapper::Keys(const int64_t* values, size_t count, int64_t* keys) {
  // A local copy stays in registers, which the stores to `keys` would otherwise prevent.
  BucketRun run = run_;
  for (size_t i = 0; i < count; ++i) {
    if (!run.Contains(values[i])) {
      Move(values[i]);
      run = run_;
    }
    keys[i] = run.key;
  }
}

Datum BucketMapper::Result(int64_t key) const {
  if (bucket_.form == BucketForm::kEpochNumeric) return EpochSeconds(key, bucket_.scale);
  if (bucket_.form == BucketForm::kFloat8) return Float8GetDatum(static_cast<double>(key));
  return DatumOfInteger(key, bucket_.result_type == DATEOID ? INT4OID : bucket_.result_type);
}

int64_t BucketMapper::KeyOf(Datum result) const {
  if (bucket_.form == BucketForm::kEpochNumeric) {
    return TimestampOfEpochSeconds(result, bucket_.scale);
  }
  if (bucket_.form == BucketForm::kFloat8) return KeyOfFloat(DatumGetFloat8(result));
  return IntegerOfDatum(result, bucket_.result_type == DATEOID ? INT4OID : bucket_.result_type);
}

}  // namespace columnar
