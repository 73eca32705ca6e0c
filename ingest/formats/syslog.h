#pragma once

#include <string_view>

#include "ingest/formats/written_time.h"
#include "ingest/records/log_record.h"

namespace columnar::ingest {

// Takes the priority, host, program and process of a line in the form of RFC 3164 or 5424, or as
// rsyslog writes it to a file. Leaves the record alone if the line has none of those forms.
void ReadSyslogHeader(std::string_view line, const WrittenTime& time, LogRecord& record);

}  // namespace columnar::ingest
