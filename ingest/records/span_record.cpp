#include "ingest/records/span_record.h"

namespace columnar::ingest {

Columns SpanColumns() {
  static constexpr ColumnDefinition kColumns[] = {
      {"timestamp", "timestamptz"},
      {"service_name", "text"},
      {"trace_id", "text"},
      {"span_id", "text"},
      {"parent_span_id", "text"},
      {"span_name", "text"},
      {"span_kind", "text"},
      {"end_time", "timestamptz"},
      {"duration", "int8"},
      {"span_attributes", "jsonb"},
      {"status_code", "text"},
      {"status_message", "text"},
      {"service_instance_id", "text"},
      {"resource_attributes", "jsonb"},
      {"scope_name", "text"},
      {"scope_version", "text"},
      {"scope_attributes", "jsonb"},
      {"trace_state", "text"},
      {"flags", "int4"},
      {"nanoseconds", "int2"},
      {"end_nanoseconds", "int2"},
      {"events", "jsonb"},
      {"links", "jsonb"},
      {"details", "jsonb"},
  };
  return kColumns;
}

void AppendSpanRow(CopyRows& rows, const Origin& origin, const SpanRecord& span) {
  const Instant start = Instant::FromNanos(span.start_nanos);
  const Instant end = Instant::FromNanos(span.end_nanos);
  rows.BeginRow(SpanColumns().size())
      .Time(start.micros)
      .TextOrNull(origin.service_name)
      .TextOrNull(span.trace_id)
      .TextOrNull(span.span_id)
      .TextOrNull(span.parent_span_id)
      .Text(span.name)
      .Text(span.kind);
  if (span.end_nanos != 0) {
    rows.Time(end.micros).BigInt(end.micros - start.micros);
  } else {
    rows.Null().Null();
  }
  rows.Jsonb(span.attributes)
      .Text(span.status_code)
      .TextOrNull(span.status_message)
      .TextOrNull(origin.service_instance_id)
      .Jsonb(origin.resource_attributes)
      .TextOrNull(origin.scope_name)
      .TextOrNull(origin.scope_version)
      .JsonbOrNull(origin.scope_attributes)
      .TextOrNull(span.trace_state)
      .IntOrNull(span.flags)
      .SmallInt(start.nanos)
      .SmallInt(end.nanos);
  for (const std::string* array : {&span.events, &span.links}) {
    array->size() > 1 ? rows.Jsonb(*array, ']') : rows.Null();
  }
  rows.JsonbOrNull(span.details);
}

}  // namespace columnar::ingest
