#pragma once

// Where retention cuts a table: the windows that end at or before a cutoff go.

#include <optional>

#include "table/maintenance.h"

namespace columnar {

// Whether the time column is a timestamp or a date, which have no time zone.
bool HasLocalTimes(Relation table);
// A moment as the table's time column has it.
int64_t AsColumnTime(Relation table, TimestampTz moment);
int64_t CutoffOfAge(Relation table, const Interval& age);

// By retention and retention_size. Nothing if the table has neither, or only fits its size.
std::optional<int64_t> RetentionCutoff(Relation table, Snapshot snapshot);

}  // namespace columnar
