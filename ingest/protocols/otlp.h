#pragma once

#include <string>
#include <string_view>

#include "ingest/records/batch.h"

// OTLP's export requests, as opentelemetry-proto 1.x defines them. All throw a Refusal for a
// malformed request. `now` is for records that have no time.
namespace columnar::ingest {

void DecodeOtlpLogs(std::string_view protobuf, Instant now, Batch& batch);
void DecodeOtlpTraces(std::string_view protobuf, Instant now, Batch& batch);
void DecodeOtlpMetrics(std::string_view protobuf, Instant now, Batch& batch);

// The same request in protobuf, less the records that it rejects. So each signal has one decoder.
std::string OtlpJsonToProtobuf(std::string_view json, Signal signal, Rejections& rejections);

// For the batch's signal.
void DecodeOtlp(std::string_view body, bool is_json, Instant now, Batch& batch);
std::string OtlpResponse(const Batch& batch, bool is_json);
std::string OtlpStatus(std::string_view message, bool is_json);

}  // namespace columnar::ingest
