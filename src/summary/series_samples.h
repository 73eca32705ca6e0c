#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>

#include "summary/packed_state.h"
#include "summary/state_memory.h"

namespace columnar {

struct Sample {
  int64_t time;
  double value;

  // Prometheus marks the end of a series with one particular NaN. Its bits do not survive a dump,
  // so every NaN counts as that marker.
  bool IsStale() const { return std::isnan(value); }
};

// Every sample of one series. A later one may fall between any two and reveal a reset, so no
// summary of a part could be merged with parts that overlap it in time.
class SeriesSamples {
 public:
  static constexpr PackedKind kPackedKind = PackedKind::kCounterSamples;

  // Adds `count` samples for the caller to fill.
  Sample* Extend(size_t count, StateMemory& memory) {
    if (samples_.size() + count > kMostSamples) RefuseMoreSamples();
    return samples_.Extend(count, memory);
  }
  void Merge(const SeriesSamples& other, StateMemory& memory);

  bool IsEmpty() const { return samples_.size() == 0; }
  // By time, and those of one instant by value, which never invents a reset.
  std::span<const Sample> Sorted();
  // How much a counter rose from its first sample to its last. Nothing if all are stale markers.
  std::optional<double> CounterIncrease();

  void Write(PackedWriter& out);
  void Read(PackedReader& in, StateMemory& memory);

 private:
  // Serialised, this many stay under PostgreSQL's 1 GB limit on a value.
  static constexpr size_t kMostSamples = 50'000'000;

  [[noreturn]] static void RefuseMoreSamples();

  StateArray<Sample> samples_;
};

}  // namespace columnar
