#pragma once

// Which windows must go for a table's segments and indexes to fit its retention_size.

#include <optional>

#include "table/maintenance.h"

namespace columnar {

// `summary` is by `snapshot`. It reads no segment.
bool ExceedsRetentionSize(Relation table, Snapshot snapshot, const TableSummary& summary);

// Nothing if the table fits, or no window can go. `now` is as the time column has it.
std::optional<int64_t> CutoffOfSize(Relation table, Snapshot snapshot, int64_t now);

}  // namespace columnar
