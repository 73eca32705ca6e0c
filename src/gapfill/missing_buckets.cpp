// columnar.gapfill_buckets: a group's bucket, and the missing ones next to it.

#include <algorithm>
#include <array>
#include <optional>

#include "functions/time_bucket.h"
#include "functions/time_grid.h"
#include "gapfill/time_scale.h"
#include "pg/guard.h"

namespace columnar::gapfill {
namespace {

enum SeriesArgument : uint8_t {
  kBucket,
  kPrevious,
  kNext,
  kIsGroup,
  kWidth,
  kZone,
  kAtLeast,
  kAbove,
  kBelow,
  kAtMost
};

// Later than any bucket that is filled.
constexpr int64_t kNoBucket = PG_INT64_MAX;

// The buckets from the start to the finish, of times or of integers.
class BucketSeries {
 public:
  explicit BucketSeries(FunctionCallInfo fcinfo) : type_(TimeTypeOfArgument(fcinfo, kBucket)) {
    const auto has_type = [&](int index, Oid type) {
      return get_fn_expr_argtype(fcinfo->flinfo, index) == type;
    };
    const bool of_integers = IsIntegerType(type_);
    if (PG_ARGISNULL(kWidth) || !has_type(kWidth, of_integers ? INT8OID : INTERVALOID) ||
        !std::ranges::all_of(std::array{kAtLeast, kAbove, kBelow, kAtMost},
                             [&](int index) { return has_type(index, SeriesTypeOf(type_)); })) {
      throw Error(ERRCODE_INVALID_PARAMETER_VALUE,
                  "time_bucket_gapfill needs a width that suits its time");
    }
    if (of_integers) {
      width_ = PG_GETARG_INT64(kWidth);
      RequirePositiveWidth(width_);
    } else {
      grid_.emplace(*PG_GETARG_INTERVAL_P(kWidth),
                    PG_ARGISNULL(kZone) ? nullptr : ZoneNamed(PG_GETARG_TEXT_PP(kZone)));
      if (type_ == DATEOID) grid_->RequireWholeDays();
    }
    ReadBounds(fcinfo);
  }

  Oid type() const { return type_; }
  int64_t first() const { return first_; }
  bool Holds(int64_t bucket) const { return bucket <= highest_ && bucket != kNoBucket; }

  // The first of the series after any bucket.
  int64_t After(int64_t bucket) const {
    if (bucket < first_) return first_;
    if (!Holds(bucket)) return kNoBucket;
    if (grid_) return grid_->StartAfter(bucket);
    int64_t next = 0;
    return __builtin_add_overflow(bucket, width_ - FloorModulo(bucket, width_), &next) ? kNoBucket
                                                                                       : next;
  }

 private:
  void ReadBounds(FunctionCallInfo fcinfo) {
    // Wider than any bound, which may be moved by one.
    __int128_t lowest = grid_ ? DT_NOBEGIN : LeastIntegerOf(type_);
    __int128_t highest = grid_ ? DT_NOEND : -(lowest + 1);
    const auto bound = [&](int index) { return __int128_t{PG_GETARG_INT64(index)}; };
    if (!PG_ARGISNULL(kAtLeast)) lowest = std::max(lowest, bound(kAtLeast));
    if (!PG_ARGISNULL(kAbove)) lowest = std::max(lowest, bound(kAbove) + 1);
    if (!PG_ARGISNULL(kBelow)) highest = std::min(highest, bound(kBelow) - 1);
    if (!PG_ARGISNULL(kAtMost)) highest = std::min(highest, bound(kAtMost));
    if ((PG_ARGISNULL(kAtLeast) && PG_ARGISNULL(kAbove)) ||
        (PG_ARGISNULL(kBelow) && PG_ARGISNULL(kAtMost)) ||
        (grid_ && (lowest < MIN_TIMESTAMP || highest >= END_TIMESTAMP))) {
      throw Error(ERRCODE_INVALID_PARAMETER_VALUE,
                  "start and finish of time_bucket_gapfill must be finite, and not NULL");
    }
    if (lowest > highest) return;
    highest_ = static_cast<int64_t>(highest);
    auto start = static_cast<int64_t>(lowest);
    if (type_ == DATEOID) start += FloorModulo(-start, USECS_PER_DAY);
    first_ = grid_ ? grid_->StartOf(start)
                   : StartOfIntegerBucket(start, 0, width_, LeastIntegerOf(type_));
  }

  Oid type_;
  std::optional<TimeGrid> grid_;
  int64_t width_ = 0;  // of integers
  int64_t first_ = kNoBucket;
  int64_t highest_ = PG_INT64_MIN;  // at which a bucket can start
};

// Gaps come before the group that follows them, and after the last one. A NULL bucket sorts last.
struct RowExpansion {
  BucketSeries series;
  int64_t next;
  int64_t own;  // kNoBucket if it is NULL
  bool owes_group;
  bool is_last;
};

RowExpansion ExpansionOf(FunctionCallInfo fcinfo) {
  const BucketSeries series(fcinfo);
  const auto position = [&](int index) {
    return PositionOfTime(PG_GETARG_DATUM(index), series.type());
  };
  RowExpansion row = {series, series.first(), kNoBucket, !PG_ARGISNULL(kIsGroup),
                      PG_ARGISNULL(kNext)};
  if (!PG_ARGISNULL(kBucket)) row.own = position(kBucket);
  if (!PG_ARGISNULL(kPrevious)) {
    row.next = PG_ARGISNULL(kBucket) ? kNoBucket : series.After(position(kPrevious));
  }
  return row;
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_gapfill_buckets) {
  if (SRF_IS_FIRSTCALL()) {
    const RowExpansion row = ExpansionOf(fcinfo);
    FuncCallContext* calls = SRF_FIRSTCALL_INIT();
    calls->user_fctx =
        new (MemoryContextAlloc(calls->multi_call_memory_ctx, sizeof row)) RowExpansion(row);
  }
  FuncCallContext* calls = SRF_PERCALL_SETUP();
  auto& row = *static_cast<RowExpansion*>(calls->user_fctx);
  const int64_t gap = row.next;
  if (row.series.Holds(gap) && (row.owes_group ? gap < row.own : row.is_last)) {
    row.next = row.series.After(gap);
    SRF_RETURN_NEXT(calls, TimeAtPosition(gap, row.series.type()));
  }
  if (!row.owes_group) SRF_RETURN_DONE(calls);
  row.owes_group = false;
  row.next = row.series.After(row.own);
  if (PG_ARGISNULL(kBucket)) SRF_RETURN_NEXT_NULL(calls);
  SRF_RETURN_NEXT(calls, PG_GETARG_DATUM(kBucket));
}

}  // namespace columnar::gapfill
