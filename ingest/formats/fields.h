#pragma once

#include <string_view>

#include "ingest/formats/calendar.h"
#include "ingest/records/json_reader.h"
#include "ingest/records/log_record.h"

// Entries that are made of named fields. Each reader returns the entry's time, if it has one and
// a calendar is given.
namespace columnar::ingest {

// Fills the column, if any, that a field of this name usually means: level, service or trace.
void ReadKnownField(std::string_view name, std::string_view value, LogRecord& record);

// The message becomes the body, and the other fields but the time become attributes. The body of
// an entry with no message is left as it is.
std::optional<Instant> ReadJsonEntry(JsonValue object, Calendar* calendar, LogRecord& record);

// Whether the line is nothing but two or more pairs such as key=value and key="a value".
bool IsLogfmt(std::string_view line);
// Takes the pairs of any line, and skips its other words.
std::optional<Instant> ReadLogfmt(std::string_view line, Calendar* calendar, LogRecord& record);

// Takes a string in double quotes, with Go's escapes, from the front of the text.
std::optional<std::string> TakeQuoted(std::string_view& text);

}  // namespace columnar::ingest
