#pragma once

#include <string>

#include "ingest/records/json_writer.h"

namespace columnar::ingest {

// What OTLP calls a resource and a scope: all that a run of records has in common.
struct Origin {
  std::string service_name;
  std::string service_instance_id;
  JsonObject resource_attributes;
  std::string scope_name;
  std::string scope_version;
  JsonObject scope_attributes;
  JsonObject details;  // What each record's details start with.
};

}  // namespace columnar::ingest
