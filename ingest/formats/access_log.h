#pragma once

#include <string_view>

#include "ingest/formats/written_time.h"
#include "ingest/records/log_record.h"

namespace columnar::ingest {

// The common and combined formats of Apache and nginx, with or without a virtual host in front.
struct AccessLine {
  static std::optional<AccessLine> Parse(std::string_view line);
  // As OpenTelemetry's attributes, and a severity that follows from the status.
  void AddTo(LogRecord& record) const;

  WrittenTime time;
  std::string_view server, client, user, request, referrer, agent;
  int status = 0;
  std::optional<int64_t> bytes;
};

}  // namespace columnar::ingest
