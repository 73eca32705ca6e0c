#include "base/error.h"
#include "engine/aggregates/functions.h"
#include "engine/aggregates/state_aggregate.h"

namespace columnar {
namespace {

struct StoredInterval {
  int64_t microseconds = 0;
  int32_t days = 0;
  int32_t months = 0;

  bool operator==(const StoredInterval&) const = default;
};

// From PostgreSQL 17 on; before that they are ordinary values, whose sums overflow.
constexpr StoredInterval kInfiniteIntervals[] = {{INT64_MAX, INT32_MAX, INT32_MAX},
                                                 {INT64_MIN, INT32_MIN, INT32_MIN}};

[[noreturn]] void ThrowIntervalOverflow() { throw Error("22008", "interval out of range"); }

struct IntervalSum {
  using Value = std::string_view;
  StoredInterval sum;
  int64_t count = 0;
  int64_t infinities = 0;  // a bit for each of kInfiniteIntervals
  int64_t knows_infinity = 0;

  void Add(std::string_view bytes) {
    const auto value = ByteReader(bytes).Fixed<StoredInterval>();
    for (const int sign : {0, 1}) {
      if (knows_infinity != 0 && value == kInfiniteIntervals[sign])
        return Merge({{}, 1, 1 << sign});
    }
    Merge({value, 1});
  }
  void Merge(const IntervalSum& later) {
    if (__builtin_add_overflow(sum.microseconds, later.sum.microseconds, &sum.microseconds) ||
        __builtin_add_overflow(sum.days, later.sum.days, &sum.days) ||
        __builtin_add_overflow(sum.months, later.sum.months, &sum.months)) {
      ThrowIntervalOverflow();
    }
    count += later.count;
    infinities |= later.infinities;
  }
  void Finish(unsigned result, Column& out) const {
    if (result == 1) return out.AppendInteger(count);
    if (count == 0) return out.AppendNull();
    if (infinities == 3) ThrowIntervalOverflow();
    const StoredInterval& total = infinities == 0 ? sum : kInfiniteIntervals[infinities - 1];
    out.AppendBytes({reinterpret_cast<const char*>(&total), sizeof total});
  }
};

}  // namespace

AggregateFunctionPtr MakeIntervalSum(bool knows_infinity) {
  return MakeStateAggregate(IntervalSum{.sum = {}, .knows_infinity = knows_infinity ? 1 : 0},
                            {ValueKind::kBytes, ValueKind::kInteger});
}

}  // namespace columnar
