#pragma once

#include <chrono>
#include <cstdint>

namespace columnar::ingest {

inline constexpr int64_t kMicrosInSecond = 1'000'000;
inline constexpr int64_t kMicrosInDay = 86'400 * kMicrosInSecond;
// The years 1 to 9999, which every client can show.
inline constexpr int64_t kEarliestMicros = -62'135'596'800 * kMicrosInSecond;
inline constexpr int64_t kLatestMicros = 253'402'300'800 * kMicrosInSecond - 1;
// PostgreSQL counts from 2000.
inline constexpr int64_t kPostgresEpochMicros = 946'684'800 * kMicrosInSecond;

struct Instant {
  static Instant FromNanos(uint64_t nanos) {
    return {static_cast<int64_t>(nanos / 1000), static_cast<int16_t>(nanos % 1000)};
  }
  static Instant Now() {
    using namespace std::chrono;
    return {duration_cast<microseconds>(system_clock::now().time_since_epoch()).count()};
  }

  int64_t micros = 0;  // Since 1970.
  int16_t nanos = 0;   // What timestamptz cannot hold: 0 to 999.
};

}  // namespace columnar::ingest
