#pragma once

#include <optional>
#include <string>

#include "ingest/records/copy_rows.h"
#include "ingest/records/origin.h"

namespace columnar::ingest {

// An empty string and a zero are stored as NULL, except in the body.
struct LogRecord {
  // Keeps the memory, and takes the origin's details.
  void Reset(const Origin& origin);

  Instant time;
  std::optional<Instant> observed_time;
  std::string service_name;  // In place of the origin's.
  std::string trace_id;
  std::string span_id;
  int32_t flags = 0;
  int32_t severity_number = 0;
  std::string severity_text;
  std::string event_name;
  bool has_body = true;
  std::string body;
  JsonObject attributes;
  JsonObject details;
  int64_t line_number = 0;
};

Columns LogColumns();
void AppendLogRow(CopyRows& rows, const Origin& origin, const LogRecord& record);

}  // namespace columnar::ingest
