#pragma once

#include "pg/postgres.h"
#include "table/time_window.h"

namespace columnar {

// Told that retention is deleting exactly those rows of `window` that `snapshot` sees. They can
// still be read with it. It may throw.
inline void (*expiry_observer)(Relation table, AttrNumber time_column, TimeWindow window,
                               Snapshot snapshot) = nullptr;

}  // namespace columnar
