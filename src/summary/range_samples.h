// Prometheus's functions of a sliding window, as its version 3 defines them.
#pragma once

#include <cstdint>

#include "summary/series_samples.h"

namespace columnar {

enum class RangeFunction : uint8_t { kRate, kIncrease, kInstantRate, kDelta, kLatest };

// In microseconds. A window leaves out its start and includes its end.
struct RangeSteps {
  int64_t step = 0;
  int64_t window = 0;

  bool operator==(const RangeSteps&) const = default;
};

// The state of rate() and its kin. Times are PostgreSQL's timestamps.
class RangeSamples {
 public:
  static constexpr PackedKind kPackedKind = PackedKind::kRangeSamples;

  // The samples to add a row to. Throws if its steps are not positive, or not those of earlier
  // rows.
  SeriesSamples& SamplesFor(const RangeSteps& steps) {
    if (IsEmpty() || steps != steps_) SetSteps(steps);
    return samples_;
  }
  void Merge(const RangeSamples& other, StateMemory& memory);

  bool IsEmpty() const { return samples_.IsEmpty(); }
  // The function's value at each multiple of the step since 1970 at which it has one.
  void Evaluate(RangeFunction function, Buffer<Sample>& points);

  void Write(PackedWriter& out);
  void Read(PackedReader& in, StateMemory& memory);

 private:
  void SetSteps(const RangeSteps& steps);

  SeriesSamples samples_;
  RangeSteps steps_;
};

}  // namespace columnar
