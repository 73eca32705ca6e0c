#include "summary/series_samples.h"

#include <algorithm>

#include "base/cancel.h"
#include "base/error.h"
#include "summary/float_order.h"

namespace columnar {
namespace {

constexpr size_t kSamplesBetweenCancelChecks = 1 << 16;

constexpr auto kSampleOrder = [](const Sample& a, const Sample& b) {
  return a.time != b.time ? a.time < b.time : IsBelowInSql(a.value, b.value);
};

// Samples arrive in a few long runs, one from each segment or thread, so those are merged.
void MergeRunsOf(std::span<Sample> samples) {
  Buffer<Sample> scratch;
  const auto end_of_run = [&](auto start) {
    return std::is_sorted_until(start, samples.end(), kSampleOrder);
  };
  while (end_of_run(samples.begin()) != samples.end()) {
    CheckForCancel();
    for (auto start = samples.begin(); start != samples.end();) {
      const auto middle = end_of_run(start);
      if (middle == samples.end()) break;
      const auto end = end_of_run(middle);
      scratch.resize(end - start);
      std::merge(start, middle, middle, end, scratch.begin(), kSampleOrder);
      start = std::copy(scratch.begin(), scratch.end(), start);
    }
  }
}

}  // namespace

void SeriesSamples::RefuseMoreSamples() {
  throw Error(sqlstate::kProgramLimitExceeded, "too many samples in one series")
      .Detail(Format("A group can have at most %zu.", kMostSamples))
      .Hint("Group by series, or ask for a shorter time.");
}

void SeriesSamples::Merge(const SeriesSamples& other, StateMemory& memory) {
  std::ranges::copy(other.samples_.span(), Extend(other.samples_.size(), memory));
}

std::span<const Sample> SeriesSamples::Sorted() {
  MergeRunsOf(samples_.span());
  return samples_.span();
}

std::optional<double> SeriesSamples::CounterIncrease() {
  const std::span<const Sample> samples = Sorted();
  const auto first = std::ranges::find_if_not(samples, &Sample::IsStale);
  if (first == samples.end()) return std::nullopt;
  // One subtraction for each stretch between resets rounds less than one for each sample.
  double increase = 0;
  double start = first->value;
  double previous = start;
  for (const Sample& sample : samples) {
    if (sample.IsStale()) continue;
    if (sample.value < previous) {
      increase += previous - start;
      start = 0;
    }
    previous = sample.value;
  }
  return increase + (previous - start);
}

void SeriesSamples::Write(PackedWriter& out) {
  const std::span<const Sample> samples = Sorted();
  out.Varint(samples.size());
  uint64_t time = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    if ((i + 1) % kSamplesBetweenCancelChecks == 0) CheckForCancel();
    out.Varint(static_cast<uint64_t>(samples[i].time) - time);
    out.Float(samples[i].value);
    time = samples[i].time;
  }
}

void SeriesSamples::Read(PackedReader& in, StateMemory& memory) {
  const uint64_t size = in.Varint();
  PackedReader::Require(size > 0 && size <= in.remaining() / sizeof(double));
  Sample* samples = Extend(size, memory);
  uint64_t time = 0;
  for (size_t i = 0; i < size; ++i) {
    if ((i + 1) % kSamplesBetweenCancelChecks == 0) CheckForCancel();
    time += in.Varint();
    samples[i] = {static_cast<int64_t>(time), in.Float()};
  }
}

}  // namespace columnar
