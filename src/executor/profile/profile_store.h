#pragma once

// The most recent profiles of the whole server, in shared memory. These may raise PostgreSQL
// errors.

#include "executor/scan/counters.h"

namespace columnar {

struct QueryProfile {
  int64_t id;
  Oid database;
  Oid user;
  TimestampTz started_at;
  double duration_ms;
  uint64_t rows_returned;
  std::array<uint64_t, ScanCounters::kCounters> counters;  // summed over its columnar scans
  char query[2048];
  char plan[6144];
};

void InitProfileStore();

// Gives it an id, and puts it in place of the oldest.
void StoreProfile(QueryProfile& profile);

}  // namespace columnar
