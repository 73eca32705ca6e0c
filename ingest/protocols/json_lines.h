#pragma once

#include <string_view>

#include "ingest/formats/entry_reader.h"
#include "ingest/records/batch.h"

namespace columnar::ingest {

// Each line that is not blank is one record: a JSON object, or text.
void DecodeJsonLines(std::string_view body, std::string_view service, Instant now, Batch& batch);

// Gives the record `now` unless the line has a time that can be read in one way only.
void ReadSentLine(std::string_view line, const LineShape& shape, Instant now, LogRecord& record);

}  // namespace columnar::ingest
