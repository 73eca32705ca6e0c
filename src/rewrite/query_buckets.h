#pragma once

// The time buckets that rewriting knows, beyond those of RecognizeBucket.

#include "functions/bucket.h"

namespace columnar::rewrite {

// RecognizeBucket, in terms of the value that the table holds.
bool RecognizeStoredBucket(Expr* expression, Bucket* bucket, pg_tz* zone);

// Also floor(date_part('epoch', t) / n) * n, and any bucket with parameters. These have their
// values in `executing`. Without it they get stand-ins, and only the bucket's source means
// anything.
bool RecognizeQueryBucket(Expr* expression, Bucket* bucket, PlanState* executing = nullptr);

bool HasParameter(const void* expression);

// Such a bucket is described as its numeric twin, which it equals only at some times.
inline bool IsFloatEpoch(const Bucket& bucket) {
  return bucket.form == BucketForm::kEpochNumeric && bucket.result_type == FLOAT8OID;
}

// Up to this many seconds from 1970, a float tells a bucket's last microsecond from the next
// bucket.
inline constexpr int64_t kExactEpochSeconds = 4'000'000'000;

}  // namespace columnar::rewrite
