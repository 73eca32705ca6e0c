#pragma once

#include <cstdint>

#include "pg/postgres.h"

namespace columnar {

// Whether `function` is this extension's time_bucket for timestamp or timestamptz.
bool IsTimestampBucketFunction(Oid function);

// What the zone's clocks show at a finite `time`.
int64_t ToLocalTime(int64_t time, pg_tz* zone);

}  // namespace columnar
