#pragma once

#include <string>
#include <vector>

#include "ingest/database/connection.h"
#include "ingest/load/reading.h"

namespace columnar::ingest {

// Loads the files, follows them if asked to, and prints what it loaded. A file that fails does not
// stop the others. Returns whether none did. `zone` names the assumed zone, if there is one.
bool LoadFiles(const ConnectionOptions& connection, const LoadOptions& options,
               const std::vector<std::string>& paths, const std::string& assumed_zone);

}  // namespace columnar::ingest
