// Decides, bucket by bucket, whether a view's states can stand for the table's rows.
#pragma once

#include <cstdint>
#include <span>

#include "functions/bucket_mapper.h"
#include "rewrite/time_range.h"

namespace columnar::rewrite {

// Whether BucketCoverage can work with a view's bucket: those of more than a year are left out.
bool CanSplitBy(const Bucket& bucket);

// An upper bound.
int64_t BucketLength(const Bucket& bucket);

// Whether, around `range`, each `coarse` bucket is made of whole `fine` ones. This is about cost
// only: BucketCoverage is right either way.
bool BucketsNest(const Bucket& fine, const Bucket& coarse, const TimeRange& range);

// A bucket of the view is covered if all its times are asked for, and fall into one bucket of each
// kind that the query uses, and on one side of each of its other comparisons, the cuts. What is
// asked of any other is a gap, to be read from the table. Ragged ends, changes of the clocks and
// far-off years all come down to this one test.
class BucketCoverage {
 public:
  BucketCoverage(const Bucket& view_bucket, std::span<BucketMapper> query_buckets,
                 std::span<const AskedRange> cuts, const AskedRange& asked);

  // Values of the view's key between which lie all the buckets that are asked for.
  Datum LowestKey();
  Datum HighestKey();

  // Tests the bucket that a state's key names, and notes its gaps.
  bool Covers(Datum view_key);

  // After Covers has returned true: the value of the query's bucket number `index`.
  Datum QueryValue(size_t index) const;
  bool PassesCut(size_t index) const { return passes_cut_[index]; }

  // In order, and apart from each other.
  std::span<const TimeRange> Gaps();

 private:
  template <typename Visitor>
  void ForEachRange(int64_t key, Visitor visit);
  bool IsFarOff(int64_t key);
  bool IsWhole(int64_t key);
  bool StaysInQueryBuckets(const TimeRange& range, bool is_first);
  bool StaysOnOneSide(const TimeRange& range, bool is_first);
  int64_t SteadyKeyNear(int64_t time, int64_t step);
  void AddGap(TimeRange gap);

  BucketMapper view_bucket_;
  std::span<BucketMapper> query_buckets_;
  std::span<const AskedRange> cuts_;
  AskedRange asked_;
  int64_t* query_keys_;
  bool* passes_cut_;

  // The last answer.
  bool has_answer_ = false;
  bool covered_ = false;
  int64_t key_ = 0;

  TimeRange* gaps_;
  size_t gap_count_ = 0;
  size_t gap_capacity_ = 16;
};

}  // namespace columnar::rewrite
