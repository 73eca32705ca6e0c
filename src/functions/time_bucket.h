#pragma once

#include "pg/postgres.h"

namespace columnar {

// Whether `function` is this extension's time_bucket, for any type.
bool IsBucketFunction(Oid function);

// Throws if there is none.
pg_tz* ZoneNamed(const text* name);

}  // namespace columnar
