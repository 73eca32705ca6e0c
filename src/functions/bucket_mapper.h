// Maps raw values to their buckets, exactly as the bucket's SQL expression does.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/assertion.h"
#include "functions/bucket.h"
#include "functions/zone_clock.h"
#include "pg/postgres.h"

namespace columnar {

// Consecutive raw values that share a bucket. Two values have equal keys exactly when the
// expression gives equal results. A run never crosses a change of UTC offset, so a bucket may
// consist of several runs, and around such a change keys need not rise with the values.
struct BucketRun {
  int64_t first = 0;
  int64_t last = -1;  // included
  int64_t key = 0;

  bool Contains(int64_t value) const { return value >= first && value <= last; }
};

// Raw values are timestamps, or integers widened to 64 bits. The mapper remembers its last run
// and owns nothing, so it may live in palloc'd memory and be jumped over by an error.
class BucketMapper {
 public:
  explicit BucketMapper(const Bucket& bucket);

  // Whether `value` is mapped by arithmetic alone: every integer; the years 1400 to 2599 for
  // epoch buckets, beyond which numeric division rounds; the years 1400 to 9999 otherwise.
  bool IsRegular(int64_t value) const { return value >= first_regular_ && value <= last_regular_; }

  // The run around any value. It neither allocates nor raises an error for a regular value.
  // Others (infinity, say) go to PostgreSQL's evaluator, which may do both, and are a run each.
  const BucketRun& Locate(int64_t value) {
    if (!run_.Contains(value)) Move(value);
    return run_;
  }

  // Locate(values[i]).key for each value, quickly in any order. `keys` may be `values`.
  void Keys(const int64_t* values, size_t count, int64_t* keys);

  // The expression's result for a key. A numeric is allocated in the current memory context.
  Datum Result(int64_t key) const;
  // The reverse. It may allocate too.
  int64_t KeyOf(Datum result) const;

  // A span of the bucket's zone that holds `value`, which must be regular.
  const OffsetSpan& SpanAround(int64_t value) {
    COLUMNAR_ASSERT(IsRegular(value));
    CoverWithSpan(value);
    return span_;
  }

  const Bucket& bucket() const { return bucket_; }

 private:
  void Move(int64_t value);
  void MoveAmongIntegers(int64_t value);
  void MoveTowardZero(int64_t value);
  void MoveIrregular(int64_t value);
  void CoverWithSpan(int64_t value);
  int64_t Resolve(int64_t local) const;

  Bucket bucket_;
  int64_t first_regular_;
  int64_t last_regular_;
  BucketRun run_;
  OffsetSpan span_;
};

}  // namespace columnar
