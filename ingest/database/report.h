#pragma once

#include <string>

namespace columnar::ingest {

// Writes a line to standard error.
void Report(const std::string& message);
// The same for what every request could cause: each message once a minute, and few in all.
void ReportRarely(const std::string& message);

}  // namespace columnar::ingest
