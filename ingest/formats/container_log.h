#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ingest/records/instant.h"
#include "ingest/records/json_reader.h"

namespace columnar::ingest {

// A line of a program's output as Docker's json-file driver or Kubernetes' CRI wraps it.
struct ContainerLine {
  static std::optional<ContainerLine> Parse(std::string_view line, JsonParser& parser);

  Instant time;
  std::string stream;
  std::string text;
  std::string labels;       // Docker's "attrs", as JSON.
  bool is_partial = false;  // The runtime cut a long line, and the next has more of it.
};

}  // namespace columnar::ingest
