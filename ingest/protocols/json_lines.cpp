#include "ingest/protocols/json_lines.h"

#include "ingest/records/ascii.h"

namespace columnar::ingest {

void ReadSentLine(std::string_view line, const LineShape& shape, Instant now, LogRecord& record) {
  Calendar calendar({}, now);
  try {
    record.time = EntryReader::Read(line, shape, &calendar, record).value_or(now);
  } catch (const AmbiguousTime&) {
    record.attributes.Clear();
    EntryReader::Read(line, shape, nullptr, record);
    record.time = now;
  }
}

void DecodeJsonLines(std::string_view body, std::string_view service, Instant now, Batch& batch) {
  EntryReader reader(Format::kAuto, {});
  Origin origin;
  origin.service_name = service;
  LogRecord record;
  const auto add = [&](std::string_view line, const LineShape& shape) {
    record.Reset(origin);
    ReadSentLine(line, shape, now, record);
    AppendLogRow(batch.rows, origin, record);
  };
  TakePrefix(body, "\xEF\xBB\xBF");

  // Many shippers send an array unless they are told otherwise.
  const std::string_view trimmed = Trimmed(body);
  JsonParser array_parser(kDeepestNesting);
  if (trimmed.starts_with('[') && Trimmed(trimmed.substr(1)).starts_with('{') &&
      trimmed.ends_with(']')) {
    if (const std::optional<JsonValue> array = array_parser.TryParse(trimmed)) {
      return array->ForEachElement([&](JsonValue element) {
        const std::string line = element.ToText();
        add(line, reader.ShapeOf(line));
      });
    }
  }
  while (!body.empty()) {
    std::string_view line = TakeUntil(body, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (!Trimmed(line).empty()) add(line, reader.ShapeOf(line));
  }
}

}  // namespace columnar::ingest
