#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "ingest/records/origin.h"
#include "ingest/records/refusal.h"

// What OTLP's three signals share. A value that is nested too deeply throws BadRecord.
namespace columnar::ingest {

// Adds a KeyValue.
void AddAttribute(JsonObject& attributes, std::string_view key_value);

// An AnyValue as text: a string as it is, bytes in base64, and anything else as JSON.
enum class ValueForm : uint8_t { kNone, kString, kBytes, kJson };
ValueForm AppendValueText(std::string& out, std::string_view any_value);

struct OtlpScope {
  std::string_view resource;  // These two are still encoded.
  std::string_view scope;
  Origin origin;
};

// Visits each log record, span or metric of a request, in turn under `rejections.Guard`.
void ForEachOtlpRecord(std::string_view request, Rejections& rejections,
                       const std::function<void(const OtlpScope&, std::string_view)>& visit);

}  // namespace columnar::ingest
