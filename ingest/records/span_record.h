#pragma once

#include <string>

#include "ingest/records/copy_rows.h"
#include "ingest/records/origin.h"

namespace columnar::ingest {

struct SpanRecord {
  uint64_t start_nanos = 0;
  uint64_t end_nanos = 0;
  std::string trace_id;
  std::string span_id;
  std::string parent_span_id;
  std::string_view trace_state;
  int32_t flags = 0;
  std::string_view name;
  std::string kind;
  std::string status_code;
  std::string_view status_message;
  JsonObject attributes;
  // Arrays without their closing brackets.
  std::string events = "[";
  std::string links = "[";
  JsonObject details;
};

Columns SpanColumns();
void AppendSpanRow(CopyRows& rows, const Origin& origin, const SpanRecord& span);

}  // namespace columnar::ingest
