#include "executor/scan/counters.h"

#include <algorithm>
#include <numeric>

namespace columnar {

void ScanCounters::Add(const ScanCounters& other) {
  for (size_t i = 0; i < values.size(); ++i) values[i] += other.values[i];
  columns_read |= other.columns_read;
  keys_read |= other.keys_read;
  used_index |= other.used_index;
}

void ScanCounters::Balance() {
  const uint64_t accounted =
      std::accumulate(&values[kSkippedByZoneMap], &values[kKept] + 1, uint64_t{0});
  // A cursor that moves backwards comes to rows more than once.
  values[kConsidered] = std::max(values[kConsidered], accounted);
  values[kSkippedByLimit] += values[kConsidered] - accounted;
}

}  // namespace columnar
