#pragma once

#include <optional>
#include <string>

#include "ingest/formats/entry_reader.h"
#include "ingest/load/log_file.h"

namespace columnar::ingest {

struct LoadOptions {
  std::string table = "otel_logs";
  std::string service;
  std::string encoding;
  Format format = Format::kAuto;
  TimeOptions time;
  bool follows = false;
  bool loads_again = false;
};

// How to read one file: the user's options, completed by a look at its lines.
struct Reading {
  // The source must be at the file's start, where it is left.
  Reading(LogFile& file, PeekingSource& source, const LoadOptions& options);

  Format format;
  TimeOptions time;
  InnerLayouts inner_layouts;
  bool also_cuts_at_cr = false;
  std::optional<Instant> first_time;  // For the lines above the first that has one.
  Origin origin;
  bool has_stated_service;
  bool is_settled = false;  // It will not change as the file grows.
};

// Absolute, and valid as text.
std::string StoredPath(const std::string& path);

}  // namespace columnar::ingest
