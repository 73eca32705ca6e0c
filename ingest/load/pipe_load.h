#pragma once

#include "ingest/database/table.h"
#include "ingest/load/reading.h"
#include "ingest/load/tally.h"

namespace columnar::ingest {

// Loads a pipe to its end. That is one transaction, unless the pipe pauses: then it is live, and
// is committed every second. `committed` is kept up to date.
void LoadPipe(Connection& connection, const Table& table, LogFile& pipe, const LoadOptions& options,
              Tally& committed);

}  // namespace columnar::ingest
