#include "rewrite/bucket_coverage.h"

#include <algorithm>

#include "functions/calendar.h"
#include "pg/nodes.h"
#include "rewrite/query_buckets.h"

namespace columnar::rewrite {
namespace {

constexpr int64_t kLongestSplitBucket = USECS_PER_DAY * 31 * MONTHS_PER_YEAR;

// More than any zone has had in a year.
constexpr int kMostOffsetSpans = 32;

// Inside these, with room to spare, every kind of bucket is plain arithmetic. The times are mid
// January of 1500 and 2500, when no clocks change.
constexpr TimeRange kPlainTimes = {-182'607 * USECS_PER_DAY, 182'636 * USECS_PER_DAY};
constexpr TimeRange kPlainFloats = {-(int64_t{1} << 52), int64_t{1} << 52};

// With a day to spare for a bucket of local time.
constexpr int64_t kUnixEpoch = (UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY;
constexpr int64_t kExactEpochReach = kExactEpochSeconds * USECS_PER_SEC - USECS_PER_DAY;
constexpr TimeRange kExactEpochs = {kUnixEpoch - kExactEpochReach, kUnixEpoch + kExactEpochReach};

TimeRange PlainValues(const Bucket& bucket) {
  if (bucket.form == BucketForm::kInteger) return {};
  return bucket.form == BucketForm::kFloat8 ? kPlainFloats : kPlainTimes;
}

// An instant at which a bucket starts, if the offset that holds at `time` held for ever.
int64_t SomeBoundary(const Bucket& bucket, int64_t time) {
  const int64_t local = bucket.grid == BucketGrid::kMonths ? 0 : bucket.origin;
  return local - OffsetSpanFrom(bucket.zone, time).offset;
}

}  // namespace

int64_t BucketLength(const Bucket& bucket) {
  return bucket.grid == BucketGrid::kMonths ? bucket.width * 31 * USECS_PER_DAY : bucket.width;
}

bool CanSplitBy(const Bucket& bucket) { return BucketLength(bucket) <= kLongestSplitBucket; }

bool BucketsNest(const Bucket& fine, const Bucket& coarse, const TimeRange& range) {
  int64_t time = GetCurrentStatementStartTimestamp();
  if (kPlainTimes.Contains({range.first, range.first})) time = range.first;
  if (kPlainTimes.Contains({range.last, range.last})) time = range.last;
  const int64_t shift = SomeBoundary(coarse, time) - SomeBoundary(fine, time);
  if (fine.grid == BucketGrid::kMonths) {
    return coarse.grid == BucketGrid::kMonths && shift == 0 && coarse.width % fine.width == 0 &&
           (coarse.origin - fine.origin) % fine.width == 0;
  }
  const int64_t step = coarse.grid == BucketGrid::kMonths ? USECS_PER_DAY : coarse.width;
  return step % fine.width == 0 && shift % fine.width == 0;
}

BucketCoverage::BucketCoverage(const Bucket& view_bucket, std::span<BucketMapper> query_buckets,
                               std::span<const AskedRange> cuts, const AskedRange& asked)
    : view_bucket_(view_bucket),
      query_buckets_(query_buckets),
      cuts_(cuts),
      asked_(asked),
      query_keys_(Allocate<int64_t>(query_buckets.size())),
      passes_cut_(Allocate<bool>(cuts.size())) {
  gaps_ = static_cast<TimeRange*>(palloc(gap_capacity_ * sizeof(TimeRange)));
}

// Around a change of the clocks keys need not rise with the times, so this steps away from it.
int64_t BucketCoverage::SteadyKeyNear(int64_t time, int64_t step) {
  pg_tz* zone = view_bucket_.bucket().zone;
  while (zone != nullptr && IsNearClockChange(zone, time)) time += step;
  return view_bucket_.Locate(time).key;
}

Datum BucketCoverage::LowestKey() {
  const Bucket& bucket = view_bucket_.bucket();
  const int64_t first = asked_.possibly.first;
  if (bucket.grid == BucketGrid::kIntegers) return view_bucket_.Result(SteadyKeyNear(first, 0));
  if (first < kPlainTimes.first) {
    return view_bucket_.Result(bucket.form == BucketForm::kDate ? DATEVAL_NOBEGIN : DT_NOBEGIN);
  }
  return view_bucket_.Result(SteadyKeyNear(std::min(first, kPlainTimes.last), -USECS_PER_DAY));
}

Datum BucketCoverage::HighestKey() {
  const Bucket& bucket = view_bucket_.bucket();
  const int64_t last = asked_.possibly.last;
  if (bucket.grid == BucketGrid::kIntegers) return view_bucket_.Result(SteadyKeyNear(last, 0));
  if (last > kPlainTimes.last) {
    return view_bucket_.Result(bucket.form == BucketForm::kDate ? DATEVAL_NOEND : DT_NOEND);
  }
  return view_bucket_.Result(SteadyKeyNear(std::max(last, kPlainTimes.first), USECS_PER_DAY));
}

// Visits ranges, which may overlap, that together are the times with this key.
template <typename Visitor>
void BucketCoverage::ForEachRange(int64_t key, Visitor visit) {
  const Bucket& bucket = view_bucket_.bucket();
  const int64_t start = bucket.form == BucketForm::kDate ? key * USECS_PER_DAY : key;
  if (bucket.zone == nullptr) {
    const BucketRun& run = view_bucket_.Locate(start);
    if (run.key == key) visit(TimeRange{run.first, run.last});
    return;
  }

  OffsetSpan spans[kMostOffsetSpans];
  int count = 0;
  spans[count++] = view_bucket_.SpanAround(start - kClockChangeReach);
  while (spans[count - 1].last < start + BucketLength(bucket) + kClockChangeReach) {
    if (count == kMostOffsetSpans) elog(ERROR, "time zone changes its offset too often");
    spans[count] = OffsetSpanFrom(bucket.zone, spans[count - 1].last + 1);
    ++count;
  }
  // The key stands for a local time, by one of these offsets, and each span may show that time.
  const bool is_local =
      bucket.form == BucketForm::kDate || bucket.zone_rule == BucketZoneRule::kStayLocal;
  for (const OffsetSpan& key_span : std::span(spans, is_local ? 1 : count)) {
    const int64_t local = is_local ? start : start + key_span.offset;
    for (const OffsetSpan& span : std::span(spans, count)) {
      const int64_t first = std::max(local - span.offset, span.first);
      if (first > span.last) continue;
      const BucketRun& run = view_bucket_.Locate(first);
      if (run.key == key) visit(TimeRange{first, run.last});
    }
  }
}

// The buckets at the ends of the plain values, and all beyond, are one gap on each side.
bool BucketCoverage::IsFarOff(int64_t key) {
  const Bucket& bucket = view_bucket_.bucket();
  if (bucket.form == BucketForm::kInteger) return false;
  const TimeRange plain = PlainValues(bucket);
  const int64_t unit = bucket.form == BucketForm::kDate ? USECS_PER_DAY : 1;
  if (key > plain.first / 2 / unit && key < plain.last / 2 / unit) return false;

  const bool is_early = key < 0;
  const int64_t edge = view_bucket_.Locate(is_early ? plain.first : plain.last).key;
  if (is_early ? key > edge : key < edge) return false;
  ForEachRange(edge, [&](const TimeRange& range) {
    AddGap(is_early ? TimeRange{PG_INT64_MIN, range.last} : TimeRange{range.first, PG_INT64_MAX});
  });
  return true;
}

bool BucketCoverage::StaysInQueryBuckets(const TimeRange& range, bool is_first) {
  for (size_t i = 0; i < query_buckets_.size(); ++i) {
    if (IsFloatEpoch(query_buckets_[i].bucket()) && !kExactEpochs.Contains(range)) return false;
    const BucketRun* run = &query_buckets_[i].Locate(range.first);
    if (is_first) query_keys_[i] = run->key;
    while (run->key == query_keys_[i] && run->last < range.last) {
      run = &query_buckets_[i].Locate(run->last + 1);
    }
    if (run->key != query_keys_[i]) return false;
  }
  return true;
}

bool BucketCoverage::StaysOnOneSide(const TimeRange& range, bool is_first) {
  for (size_t i = 0; i < cuts_.size(); ++i) {
    const bool passes = cuts_[i].surely.Contains(range);
    const bool fails = range.last < cuts_[i].possibly.first || range.first > cuts_[i].possibly.last;
    if ((!passes && !fails) || (!is_first && passes != passes_cut_[i])) return false;
    passes_cut_[i] = passes;
  }
  return true;
}

Datum BucketCoverage::QueryValue(size_t index) const {
  if (!IsFloatEpoch(query_buckets_[index].bucket()))
    return query_buckets_[index].Result(query_keys_[index]);
  const int64_t seconds = (query_keys_[index] - kUnixEpoch) / USECS_PER_SEC;
  return Float8GetDatum(static_cast<double>(seconds));
}

bool BucketCoverage::IsWhole(int64_t key) {
  bool whole = true;
  bool is_first = true;
  ForEachRange(key, [&](const TimeRange& range) {
    whole = whole && asked_.surely.Contains(range) && StaysInQueryBuckets(range, is_first) &&
            StaysOnOneSide(range, is_first);
    is_first = false;
  });
  if (is_first) {
    ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                    errmsg("continuous view has a time bucket that its definition cannot produce"),
                    errdetail("The rules of its time zone may have changed."),
                    errhint("Call columnar.rebuild_continuous_view.")));
  }
  if (!whole) ForEachRange(key, [&](const TimeRange& range) { AddGap(range); });
  return whole;
}

bool BucketCoverage::Covers(Datum view_key) {
  const int64_t key = view_bucket_.KeyOf(view_key);
  if (!has_answer_ || key != key_) {
    covered_ = !IsFarOff(key) && IsWhole(key);
    key_ = key;
    has_answer_ = true;
  }
  return covered_;
}

void BucketCoverage::AddGap(TimeRange gap) {
  gap = {std::max(gap.first, asked_.possibly.first), std::min(gap.last, asked_.possibly.last)};
  if (gap.IsEmpty()) return;
  // Each of a bucket's states reports the same gap, so merging usually makes room.
  if (gap_count_ == gap_capacity_ && Gaps().size() > gap_capacity_ / 2) {
    gap_capacity_ *= 2;
    gaps_ = static_cast<TimeRange*>(repalloc_huge(gaps_, gap_capacity_ * sizeof(TimeRange)));
  }
  gaps_[gap_count_++] = gap;
}

std::span<const TimeRange> BucketCoverage::Gaps() {
  std::sort(gaps_, gaps_ + gap_count_,
            [](const TimeRange& a, const TimeRange& b) { return a.first < b.first; });
  size_t kept = 0;
  for (const TimeRange& gap : std::span(gaps_, gap_count_)) {
    if (kept > 0 && (gap.first <= gaps_[kept - 1].last || gap.first - 1 == gaps_[kept - 1].last)) {
      gaps_[kept - 1].last = std::max(gaps_[kept - 1].last, gap.last);
    } else {
      gaps_[kept++] = gap;
    }
  }
  gap_count_ = kept;
  return {gaps_, gap_count_};
}

}  // namespace columnar::rewrite
