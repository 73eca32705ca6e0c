#pragma once

#include <string_view>

#include "ingest/records/batch.h"

// Loki's push requests, already unpacked. A stream's labels become resource attributes, and an
// entry's structured metadata its attributes.
namespace columnar::ingest {

void DecodeLokiProtobuf(std::string_view protobuf, Instant now, Batch& batch);
void DecodeLokiJson(std::string_view json, Instant now, Batch& batch);

}  // namespace columnar::ingest
