#include "ingest/formats/entry_reader.h"

#include <algorithm>

#include "ingest/formats/continuation.h"
#include "ingest/formats/fields.h"
#include "ingest/formats/severity.h"
#include "ingest/formats/syslog.h"
#include "ingest/records/ascii.h"

namespace columnar::ingest {

bool IsLeadingTime(std::string_view line, const WrittenTime& time) {
  std::string_view before = line.substr(0, time.begin);
  // In a quote, it is a field of something that spans lines.
  if (Trimmed(before).starts_with('"') && before[0] != '"') return false;
  while (!before.empty()) {
    if (before[0] == '\x1B') TakeUntil(before, 'm');
    const size_t letters =
        std::find_if_not(before.begin(), before.end(), IsLetter) - before.begin();
    // Ruby and Redis put one letter there.
    if (letters > 1 && SeverityNamed(before.substr(0, letters)) == 0) return false;
    before.remove_prefix(std::min(before.size(), std::max<size_t>(letters, 1)));
  }
  return true;
}

LineShape EntryReader::ShapeOf(std::string_view line) {
  LineShape shape;
  const std::string_view trimmed = Trimmed(line);
  if (Allows(Format::kJson) && trimmed.starts_with('{') && trimmed.ends_with('}') &&
      (shape.json = parser_.TryParse(trimmed))) {
    shape.kind = LineShape::Kind::kJson;
    return shape;
  }
  if (Allows(Format::kAccess) && (shape.access = AccessLine::Parse(line))) {
    shape.kind = LineShape::Kind::kAccess;
    return shape;
  }
  if (format_ == Format::kLogfmt || (Allows(Format::kLogfmt) && IsLogfmt(line))) {
    shape.kind = LineShape::Kind::kLogfmt;
  }
  shape.time = FindTime(line, time_format_, kTimeReach);
  const bool may_be_inner = shape.time && Indentation(line) == 0 && !IsPartOfTrace(line) &&
                            inner_layouts_[static_cast<size_t>(shape.time->layout)];
  if (shape.time && !may_be_inner && !IsLeadingTime(line, *shape.time)) {
    shape.time.reset();
  }
  return shape;
}

std::optional<Instant> EntryReader::Read(std::string_view line, const LineShape& shape,
                                         Calendar* calendar, LogRecord& record) {
  record.body = line;
  if (shape.json) return ReadJsonEntry(*shape.json, calendar, record);
  if (shape.access) {
    shape.access->AddTo(record);
    return calendar != nullptr ? calendar->Resolve(shape.access->time) : std::nullopt;
  }
  const bool is_leading = shape.time && IsLeadingTime(line, *shape.time);
  if (shape.kind == LineShape::Kind::kLogfmt) {
    const std::optional<Instant> time = ReadLogfmt(line, calendar, record);
    if (time || !is_leading) return time;
  } else if (shape.time) {
    ReadSyslogHeader(line, *shape.time, record);
  }
  OfferSeverity(record, FindSeverity(line, shape.time ? shape.time->end() : 0));
  return shape.time && calendar != nullptr ? calendar->Resolve(*shape.time) : std::nullopt;
}

}  // namespace columnar::ingest
