#include "ingest/records/log_record.h"

namespace columnar::ingest {

void LogRecord::Reset(const Origin& origin) {
  time = {};
  observed_time.reset();
  for (std::string* text :
       {&service_name, &trace_id, &span_id, &severity_text, &event_name, &body}) {
    text->clear();
  }
  flags = severity_number = 0;
  has_body = true;
  attributes.Clear();
  details = origin.details;
  line_number = 0;
}

Columns LogColumns() {
  static constexpr ColumnDefinition kColumns[] = {
      {"timestamp", "timestamptz"},
      {"service_name", "text"},
      {"service_instance_id", "text"},
      {"trace_id", "text"},
      {"span_id", "text"},
      {"severity_number", "int4"},
      {"severity_text", "text"},
      {"body", "text"},
      {"resource_attributes", "jsonb"},
      {"log_attributes", "jsonb"},
      {"scope_name", "text"},
      {"scope_version", "text"},
      {"scope_attributes", "jsonb"},
      {"event_name", "text"},
      {"flags", "int4"},
      {"nanoseconds", "int2"},
      {"observed_timestamp", "timestamptz"},
      {"observed_nanoseconds", "int2"},
      {"line_number", "int8"},
      {"details", "jsonb"},
  };
  return kColumns;
}

void AppendLogRow(CopyRows& rows, const Origin& origin, const LogRecord& record) {
  rows.BeginRow(LogColumns().size())
      .Time(record.time.micros)
      .TextOrNull(record.service_name.empty() ? origin.service_name : record.service_name)
      .TextOrNull(origin.service_instance_id)
      .TextOrNull(record.trace_id)
      .TextOrNull(record.span_id)
      .IntOrNull(record.severity_number)
      .TextOrNull(record.severity_text);
  (record.has_body ? rows.Text(record.body) : rows.Null())
      .Jsonb(origin.resource_attributes)
      .Jsonb(record.attributes)
      .TextOrNull(origin.scope_name)
      .TextOrNull(origin.scope_version)
      .JsonbOrNull(origin.scope_attributes)
      .TextOrNull(record.event_name)
      .IntOrNull(record.flags)
      .SmallInt(record.time.nanos);
  if (record.observed_time) {
    rows.Time(record.observed_time->micros).SmallInt(record.observed_time->nanos);
  } else {
    rows.Null().Null();
  }
  (record.line_number != 0 ? rows.BigInt(record.line_number) : rows.Null())
      .JsonbOrNull(record.details);
}

}  // namespace columnar::ingest
