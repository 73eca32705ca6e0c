#pragma once

#include <cstdint>

#include "pg/postgres.h"

namespace columnar {

// Whether `function` is this extension's time_bucket, for any type.
bool IsBucketFunction(Oid function);

// The zone that a text argument names. It keeps the last one in the call site's fn_extra.
pg_tz* ZoneArgument(FunctionCallInfo fcinfo, int argument);

}  // namespace columnar
