#pragma once

#include <string_view>

#include "ingest/records/batch.h"

namespace columnar::ingest {

// A WriteRequest of Prometheus's remote write 1.0, already unpacked.
void DecodeRemoteWrite(std::string_view protobuf, Batch& batch);

}  // namespace columnar::ingest
