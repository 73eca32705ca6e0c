#include "summary/range_samples.h"

#include <algorithm>

#include "base/cancel.h"
#include "base/error.h"

namespace columnar {
namespace {

// As PostgreSQL counts, from 2000.
constexpr int64_t kStartOf1970 = -946'684'800'000'000;
constexpr int64_t kFirstTimestamp = -211'813'488'000'000'000;
constexpr int64_t kEndOfTimestamps = 9'223'371'331'200'000'000;

// As an array, this many stay well under PostgreSQL's 1 GB limit on a value.
constexpr size_t kMostPoints = 10'000'000;
constexpr size_t kWorkBetweenCancelChecks = 1 << 16;

uint64_t Elapsed(int64_t from, int64_t to) {
  return static_cast<uint64_t>(to) - static_cast<uint64_t>(from);
}

double InSeconds(uint64_t microseconds) { return static_cast<double>(microseconds) / 1e6; }

int64_t TimeAfter(int64_t time, int64_t length) {
  return __builtin_add_overflow(time, length, &time) ? kEndOfTimestamps : time;
}

int64_t FirstStepFrom(int64_t time, int64_t step) {
  const auto ahead = static_cast<int64_t>((__int128_t{kStartOf1970} - time) % step);
  return TimeAfter(time, ahead < 0 ? ahead + step : ahead);
}

// One sample for each finite instant, since a sender that retries stores some twice: the greatest
// that is no stale marker.
Buffer<Sample> DistinctInstants(std::span<const Sample> sorted, bool keeps_markers) {
  Buffer<Sample> samples(sorted.size());
  size_t kept = 0;
  for (const Sample& sample : sorted) {
    if (sample.time < kFirstTimestamp || sample.time >= kEndOfTimestamps) continue;
    const bool is_repeat = kept > 0 && samples[kept - 1].time == sample.time;
    if (sample.IsStale() && (is_repeat || !keeps_markers)) continue;
    samples[is_repeat ? kept - 1 : kept++] = sample;
  }
  samples.resize(kept);
  return samples;
}

// Slides over a series.
class SlidingWindow {
 public:
  SlidingWindow(std::span<const Sample> samples, int64_t length, bool is_counter)
      : samples_(samples), length_(length), is_counter_(is_counter) {}

  void MoveTo(int64_t time) {
    time_ = time;
    for (; end_ < samples_.size() && samples_[end_].time <= time; ++end_) {
      if (is_counter_ && end_ > 0 && samples_[end_].value < samples_[end_ - 1].value) {
        resets_.push_back(end_ - 1);
      }
    }
    while (begin_ < end_ && Elapsed(samples_[begin_].time, time) >= length_) ++begin_;
    while (first_reset_ < resets_.size() && resets_[first_reset_] < begin_) ++first_reset_;
  }

  size_t size() const { return end_ - begin_; }
  size_t reset_count() const { return resets_.size() - first_reset_; }
  const Sample& last() const { return samples_[end_ - 1]; }
  const Sample* next() const { return end_ < samples_.size() ? &samples_[end_] : nullptr; }

  // The rest need two samples.

  double InstantRate() const {
    const Sample& before = samples_[end_ - 2];
    const double rise = last().value < before.value ? last().value : last().value - before.value;
    return rise / InSeconds(Elapsed(before.time, last().time));
  }

  // The change from the first sample to the last, stretched to the ends of the window.
  double ExtrapolatedChange() const {
    const Sample& first = samples_[begin_];
    double change = last().value - first.value;
    for (size_t i = first_reset_; i < resets_.size(); ++i) change += samples_[resets_[i]].value;

    const double sampled = InSeconds(Elapsed(first.time, last().time));
    const double spacing = sampled / static_cast<double>(size() - 1);
    // Where a sample is missing, the series is taken to have begun or ended halfway to it.
    const auto reach = [&](uint64_t gap) {
      return InSeconds(gap) >= spacing * 1.1 ? spacing / 2 : InSeconds(gap);
    };
    double before = reach(length_ - Elapsed(first.time, time_));
    // A counter was never below zero.
    if (is_counter_ && change > 0 && first.value >= 0) {
      before = std::min(before, sampled * (first.value / change));
    }
    return change * ((sampled + before + reach(Elapsed(last().time, time_))) / sampled);
  }

 private:
  std::span<const Sample> samples_;
  uint64_t length_;
  bool is_counter_;
  int64_t time_ = 0;
  size_t begin_ = 0;
  size_t end_ = 0;
  Buffer<uint32_t> resets_;  // the last sample before each
  size_t first_reset_ = 0;
};

}  // namespace

void RangeSamples::SetSteps(const RangeSteps& steps) {
  if (steps.step <= 0 || steps.window <= 0) {
    throw Error(sqlstate::kInvalidParameterValue, "step and window must be greater than zero");
  }
  if (!IsEmpty() && steps != steps_) {
    throw Error(sqlstate::kInvalidParameterValue,
                "step and window must be the same for all rows of a group");
  }
  steps_ = steps;
}

void RangeSamples::Merge(const RangeSamples& other, StateMemory& memory) {
  if (!other.IsEmpty()) SamplesFor(other.steps_).Merge(other.samples_, memory);
}

void RangeSamples::Evaluate(RangeFunction function, Buffer<Sample>& points) {
  using enum RangeFunction;
  const Buffer<Sample> samples = DistinctInstants(samples_.Sorted(), function == kLatest);
  SlidingWindow window(samples, steps_.window, function == kRate || function == kIncrease);
  const auto has_value = [&] {
    return function == kLatest ? window.size() >= 1 && !window.last().IsStale()
                               : window.size() >= 2;
  };
  const auto value = [&] {
    if (function == kLatest) return window.last().value;
    if (function == kInstantRate) return window.InstantRate();
    return window.ExtrapolatedChange() / (function == kRate ? InSeconds(steps_.window) : 1);
  };

  points.clear();
  size_t work = 0;
  while (window.next() != nullptr) {
    // Once it has no value, only another sample can give it one.
    for (int64_t time = FirstStepFrom(window.next()->time, steps_.step);;
         time = TimeAfter(time, steps_.step)) {
      if (time >= kEndOfTimestamps) return;
      window.MoveTo(time);
      if (!has_value()) break;
      if (points.size() == kMostPoints) {
        throw Error(sqlstate::kProgramLimitExceeded, "too many points in one series")
            .Detail(Format("A group can give at most %zu.", kMostPoints))
            .Hint("Use a longer step.");
      }
      points.push_back({time, value()});
      work += 1 + window.reset_count();
      if (work >= kWorkBetweenCancelChecks) {
        work = 0;
        CheckForCancel();
      }
    }
  }
}

void RangeSamples::Write(PackedWriter& out) {
  out.Varint(steps_.step);
  out.Varint(steps_.window);
  samples_.Write(out);
}

void RangeSamples::Read(PackedReader& in, StateMemory& memory) {
  steps_.step = static_cast<int64_t>(in.Varint());
  steps_.window = static_cast<int64_t>(in.Varint());
  PackedReader::Require(steps_.step > 0 && steps_.window > 0);
  samples_.Read(in, memory);
}

}  // namespace columnar
