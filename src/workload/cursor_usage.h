#pragma once

// A cursor, or a portal that the client reads in pieces, is one query over many statements. Its
// usage is carried from each to the next, so that small fetches do not get under a limit.

#include "pg/postgres.h"

namespace columnar::workload {

// Call both around a run of the statement's own plan.
void ResumeCursorUsage(const QueryDesc* query);
void SaveCursorUsage(const QueryDesc* query);

}  // namespace columnar::workload
