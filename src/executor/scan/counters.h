#pragma once

#include <array>
#include <bitset>
#include <cstdint>

#include "pg/postgres.h"

namespace columnar {

// What became of a scan's rows, summed over its loops. It can live in shared memory.
struct ScanCounters {
  // In the order in which they are shown.
  enum Counter : uint8_t {
    kConsidered,
    kSkippedByZoneMap,
    kSkippedByBloomFilter,
    kSkippedByIndex,
    kSkippedByLimit,
    kDeleted,
    kFiltered,
    kKept,
    kBytesRead,
    kCounters
  };
  using Attributes = std::bitset<MaxHeapAttributeNumber>;

  std::array<uint64_t, kCounters> values{};
  Attributes columns_read;  // whole
  Attributes keys_read;     // jsonb columns, of which single keys were read
  bool used_index = false;

  uint64_t& operator[](Counter counter) { return values[counter]; }
  void Add(const ScanCounters& other);

  // Once all processes are added up: the rows that none of them came to were skipped by a limit.
  void Balance();
};

}  // namespace columnar
