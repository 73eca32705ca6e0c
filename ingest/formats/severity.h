#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ingest/records/log_record.h"

// Severities are OpenTelemetry's numbers, from 1 to 24. 0 is none.
namespace columnar::ingest {

inline constexpr int32_t kInfo = 9;
inline constexpr int32_t kWarn = 13;
inline constexpr int32_t kError = 17;

// A word such as "warning", or a number of syslog, pino or bunyan.
int32_t SeverityNamed(std::string_view level);
int32_t SeverityOfSyslog(int priority);
// The level near the start of a line, whose time, if any, ends at `time_end`.
int32_t FindSeverity(std::string_view line, size_t time_end);

// TRACE, DEBUG, INFO, WARN, ERROR or FATAL, or else empty.
std::string_view SeverityText(int32_t severity);
// Does nothing for 0, or if the record has a severity.
void OfferSeverity(LogRecord& record, int32_t severity);

}  // namespace columnar::ingest
