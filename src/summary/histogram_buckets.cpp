#include "summary/histogram_buckets.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/cancel.h"
#include "base/error.h"
#include "summary/float_order.h"

namespace columnar {
namespace {

constexpr double kInfinite = std::numeric_limits<double>::infinity();
constexpr double kNoQuantile = std::numeric_limits<double>::quiet_NaN();

// Prometheus takes a smaller relative difference between two counts for an error of rounding.
constexpr double kCountTolerance = 1e-12;
constexpr size_t kMostBuckets = 50'000'000;
constexpr size_t kComparisonsBetweenCancelChecks = 1 << 20;

bool IsSameInSql(double a, double b) { return !IsBelowInSql(a, b) && !IsBelowInSql(b, a); }

}  // namespace

void HistogramBuckets::Add(double fraction, double bound, double count, StateMemory& memory) {
  if (!IsEmpty() && !IsSameInSql(fraction, fraction_)) {
    throw Error(sqlstate::kInvalidParameterValue,
                "fraction of histogram_quantile must be the same for all rows of a group");
  }
  if (buckets_.size() == kMostBuckets) {
    throw Error(sqlstate::kProgramLimitExceeded, "too many buckets for histogram_quantile")
        .Detail(Format("A group can have at most %zu.", kMostBuckets))
        .Hint("Sum the counts of each bound first.");
  }
  fraction_ = fraction;
  *buckets_.Extend(1, memory) = {bound, count};
}

void HistogramBuckets::Merge(const HistogramBuckets& other, StateMemory& memory) {
  for (const Bucket& bucket : other.buckets_.span()) {
    Add(other.fraction_, bucket.bound, bucket.count, memory);
  }
}

Buffer<HistogramBuckets::Bucket> HistogramBuckets::Summed() const {
  Buffer<Bucket> buckets;
  buckets.append(buckets_.span().data(), buckets_.size());
  size_t comparisons = 0;
  // By count too, so that the sums do not depend on the order of the rows.
  std::ranges::sort(buckets, [&](const Bucket& a, const Bucket& b) {
    if (++comparisons % kComparisonsBetweenCancelChecks == 0) CheckForCancel();
    return IsSameInSql(a.bound, b.bound) ? IsBelowInSql(a.count, b.count)
                                         : IsBelowInSql(a.bound, b.bound);
  });
  size_t kept = 0;
  for (const Bucket bucket : buckets) {
    if (kept > 0 && IsSameInSql(buckets[kept - 1].bound, bucket.bound)) {
      buckets[kept - 1].count += bucket.count;
    } else {
      buckets[kept++] = bucket;
    }
  }
  buckets.resize(kept);
  return buckets;
}

double HistogramBuckets::Quantile() const {
  COLUMNAR_ASSERT(!IsEmpty());
  if (std::isnan(fraction_)) return kNoQuantile;
  if (fraction_ < 0 || fraction_ > 1) return std::copysign(kInfinite, fraction_);
  Buffer<Bucket> buckets = Summed();
  if (buckets.size() < 2 || buckets.back().bound != kInfinite) return kNoQuantile;
  // Buckets that were not scraped at one instant can fall.
  for (size_t i = 1; i < buckets.size(); ++i) {
    const double below = buckets[i - 1].count;
    double& count = buckets[i].count;
    if (count - below < kCountTolerance * (std::fabs(count) + std::fabs(below))) count = below;
  }
  const double total = buckets.back().count;
  if (total == 0 || std::isnan(total)) return kNoQuantile;

  const double rank = fraction_ * total;
  const Bucket* found = std::find_if(buckets.begin(), buckets.end() - 1,
                                     [&](const Bucket& bucket) { return bucket.count >= rank; });
  if (found == &buckets.back()) return found[-1].bound;
  if (found == buckets.begin() && found->bound <= 0) return found->bound;
  const Bucket below = found == buckets.begin() ? Bucket{0, 0} : found[-1];
  return below.bound +
         (found->bound - below.bound) * ((rank - below.count) / (found->count - below.count));
}

void HistogramBuckets::Write(PackedWriter& out) const {
  out.Float(fraction_);
  for (const Bucket& bucket : Summed()) {
    out.Float(bucket.bound);
    out.Float(bucket.count);
  }
}

void HistogramBuckets::Read(PackedReader& in, StateMemory& memory) {
  const double fraction = in.Float();
  do {
    const double bound = in.Float();
    Add(fraction, bound, in.Float(), memory);
  } while (in.remaining() > 0);
}

}  // namespace columnar
