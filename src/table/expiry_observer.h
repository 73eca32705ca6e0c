#pragma once

#include <string>

#include "pg/postgres.h"
#include "table/time_window.h"

namespace columnar {

// Why no row of the table may expire now, as a sentence, or nothing. It may throw.
inline std::string (*expiry_obstacle)(Relation table) = nullptr;

// Told that retention is deleting exactly those rows of `window` that `snapshot` sees. That may be
// many of the table's windows. The rows can still be read with the snapshot. It may throw.
inline void (*expiry_observer)(Relation table, AttrNumber time_column, TimeWindow window,
                               Snapshot snapshot) = nullptr;

}  // namespace columnar
