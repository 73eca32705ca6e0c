#include <algorithm>
#include <cmath>
#include <map>
#include <protozero/pbf_writer.hpp>

#include "ingest/protocols/otlp.h"
#include "ingest/records/ascii.h"
#include "ingest/records/json_reader.h"
#include "ingest/records/limits.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {
namespace {

enum class Type : uint8_t {
  kString,
  kHex,
  kBase64,
  kBool,
  kVarint,
  kZigzag,
  kFixed32,
  kFixed64,
  kDouble,
  kMessage,
  kRecord,  // A message whose faults cost only itself.
};
using enum Type;

// The messages of OTLP.
enum class In : uint8_t {
  kNothing,
  kAnyValue,
  kArray,
  kMap,
  kKeyValue,
  kResource,
  kEntity,
  kScope,
  kLogsRequest,
  kResourceLogs,
  kScopeLogs,
  kLog,
  kTracesRequest,
  kResourceSpans,
  kScopeSpans,
  kSpan,
  kEvent,
  kLink,
  kStatus,
  kMetricsRequest,
  kResourceMetrics,
  kScopeMetrics,
  kMetric,
  kNumbers,
  kNumberPoint,
  kHistograms,
  kHistogramPoint,
  kExponentials,
  kExponentialPoint,
  kBuckets,
  kSummaries,
  kSummaryPoint,
  kQuantile,
};

struct JsonField {
  std::string_view name;
  uint32_t number;
  Type type;
  In message = In::kNothing;
};

const std::vector<JsonField>& FieldsOf(In message) {
  const auto attributes = [](uint32_t number) {
    return JsonField{"attributes", number, kMessage, In::kKeyValue};
  };
  const auto dropped = [](uint32_t number) {
    return JsonField{"droppedAttributesCount", number, kVarint};
  };
  const auto of_resource = [](std::string_view name, In scopes) -> std::vector<JsonField> {
    return {{"resource", 1, kMessage, In::kResource},
            {name, 2, kMessage, scopes},
            {"schemaUrl", 3, kString}};
  };
  const auto of_scope = [](std::string_view name, In records) -> std::vector<JsonField> {
    return {
        {"scope", 1, kMessage, In::kScope}, {name, 2, kRecord, records}, {"schemaUrl", 3, kString}};
  };
  const auto of_points = [](In points) -> std::vector<JsonField> {
    return {{"dataPoints", 1, kRecord, points},
            {"aggregationTemporality", 2, kVarint},
            {"isMonotonic", 3, kBool}};
  };
  constexpr JsonField kTime{"timeUnixNano", 3, kFixed64};
  constexpr JsonField kCount{"count", 4, kFixed64};
  constexpr JsonField kSum{"sum", 5, kDouble};
  // clang-format off
  static const std::map<In, std::vector<JsonField>> kFields = {
      {In::kAnyValue,
       {{"stringValue", 1, kString}, {"boolValue", 2, kBool}, {"intValue", 3, kVarint},
        {"doubleValue", 4, kDouble}, {"arrayValue", 5, kMessage, In::kArray},
        {"kvlistValue", 6, kMessage, In::kMap}, {"bytesValue", 7, kBase64}}},
      {In::kArray, {{"values", 1, kMessage, In::kAnyValue}}},
      {In::kMap, {{"values", 1, kMessage, In::kKeyValue}}},
      {In::kKeyValue, {{"key", 1, kString}, {"value", 2, kMessage, In::kAnyValue}}},
      {In::kResource, {attributes(1), dropped(2), {"entityRefs", 3, kMessage, In::kEntity}}},
      {In::kEntity,
       {{"schemaUrl", 1, kString}, {"type", 2, kString}, {"idKeys", 3, kString},
        {"descriptionKeys", 4, kString}}},
      {In::kScope, {{"name", 1, kString}, {"version", 2, kString}, attributes(3), dropped(4)}},

      {In::kLogsRequest, {{"resourceLogs", 1, kMessage, In::kResourceLogs}}},
      {In::kResourceLogs, of_resource("scopeLogs", In::kScopeLogs)},
      {In::kScopeLogs, of_scope("logRecords", In::kLog)},
      {In::kLog,
       {{"timeUnixNano", 1, kFixed64}, {"severityNumber", 2, kVarint}, {"severityText", 3, kString},
        {"body", 5, kMessage, In::kAnyValue}, attributes(6), dropped(7), {"flags", 8, kFixed32},
        {"traceId", 9, kHex}, {"spanId", 10, kHex}, {"observedTimeUnixNano", 11, kFixed64},
        {"eventName", 12, kString}}},

      {In::kTracesRequest, {{"resourceSpans", 1, kMessage, In::kResourceSpans}}},
      {In::kResourceSpans, of_resource("scopeSpans", In::kScopeSpans)},
      {In::kScopeSpans, of_scope("spans", In::kSpan)},
      {In::kSpan,
       {{"traceId", 1, kHex}, {"spanId", 2, kHex}, {"traceState", 3, kString},
        {"parentSpanId", 4, kHex}, {"name", 5, kString}, {"kind", 6, kVarint},
        {"startTimeUnixNano", 7, kFixed64}, {"endTimeUnixNano", 8, kFixed64}, attributes(9),
        dropped(10), {"events", 11, kMessage, In::kEvent}, {"droppedEventsCount", 12, kVarint},
        {"links", 13, kMessage, In::kLink}, {"droppedLinksCount", 14, kVarint},
        {"status", 15, kMessage, In::kStatus}, {"flags", 16, kFixed32}}},
      {In::kEvent, {{"timeUnixNano", 1, kFixed64}, {"name", 2, kString}, attributes(3), dropped(4)}},
      {In::kLink,
       {{"traceId", 1, kHex}, {"spanId", 2, kHex}, {"traceState", 3, kString}, attributes(4),
        dropped(5), {"flags", 6, kFixed32}}},
      {In::kStatus, {{"message", 2, kString}, {"code", 3, kVarint}}},

      {In::kMetricsRequest, {{"resourceMetrics", 1, kMessage, In::kResourceMetrics}}},
      {In::kResourceMetrics, of_resource("scopeMetrics", In::kScopeMetrics)},
      {In::kScopeMetrics, of_scope("metrics", In::kMetric)},
      {In::kMetric,
       {{"name", 1, kString}, {"unit", 3, kString}, {"gauge", 5, kMessage, In::kNumbers},
        {"sum", 7, kMessage, In::kNumbers}, {"histogram", 9, kMessage, In::kHistograms},
        {"exponentialHistogram", 10, kMessage, In::kExponentials},
        {"summary", 11, kMessage, In::kSummaries}}},
      {In::kNumbers, of_points(In::kNumberPoint)},
      {In::kNumberPoint,
       {kTime, {"asDouble", 4, kDouble}, {"asInt", 6, kFixed64}, attributes(7),
        {"flags", 8, kVarint}}},
      {In::kHistograms, of_points(In::kHistogramPoint)},
      {In::kHistogramPoint,
       {kTime, kCount, kSum, {"bucketCounts", 6, kFixed64}, {"explicitBounds", 7, kDouble},
        attributes(9), {"flags", 10, kVarint}, {"min", 11, kDouble}, {"max", 12, kDouble}}},
      {In::kExponentials, of_points(In::kExponentialPoint)},
      {In::kExponentialPoint,
       {attributes(1), kTime, kCount, kSum, {"scale", 6, kZigzag}, {"zeroCount", 7, kFixed64},
        {"positive", 8, kMessage, In::kBuckets}, {"negative", 9, kMessage, In::kBuckets},
        {"flags", 10, kVarint}, {"min", 12, kDouble}, {"max", 13, kDouble},
        {"zeroThreshold", 14, kDouble}}},
      {In::kBuckets, {{"offset", 1, kZigzag}, {"bucketCounts", 2, kVarint}}},
      {In::kSummaries, of_points(In::kSummaryPoint)},
      {In::kSummaryPoint,
       {kTime, kCount, kSum, {"quantileValues", 6, kMessage, In::kQuantile}, attributes(7),
        {"flags", 8, kVarint}}},
      {In::kQuantile, {{"quantile", 1, kDouble}, {"value", 2, kDouble}}},
  };
  // clang-format on
  return kFields.at(message);
}

// OTLP forbids names such as log_records, but ignoring them as unknown would lose the records.
bool IsNameOf(const JsonField& field, std::string_view name) {
  size_t at = 0;
  for (const char c : name) {
    if (c != '_' && (at == field.name.size() || ToLower(c) != ToLower(field.name[at++])))
      return false;
  }
  return at == field.name.size();
}

// It forbids the names of enums too, but protobuf's own JSON printers write them.
std::optional<uint64_t> EnumNumber(std::string_view name) {
  const auto place = [&](std::initializer_list<std::string_view> names) -> std::optional<uint64_t> {
    const auto* found = std::find(names.begin(), names.end(), name);
    return found != names.end() ? std::optional(found - names.begin()) : std::nullopt;
  };
  if (name.ends_with("_UNSPECIFIED")) return 0;
  if (TakePrefix(name, "SPAN_KIND_"))
    return place({"", "INTERNAL", "SERVER", "CLIENT", "PRODUCER", "CONSUMER"});
  if (TakePrefix(name, "STATUS_CODE_")) return place({"UNSET", "OK", "ERROR"});
  if (TakePrefix(name, "AGGREGATION_TEMPORALITY_")) return place({"", "DELTA", "CUMULATIVE"});
  if (!TakePrefix(name, "SEVERITY_NUMBER_") || name.empty()) return {};
  const int step = IsDigit(name.back()) ? name.back() - '0' : 1;
  if (IsDigit(name.back())) name.remove_suffix(1);
  const auto level = place({"TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"});
  return level ? std::optional(*level * 4 + step) : std::nullopt;
}

class OtlpTranscriber {
 public:
  explicit OtlpTranscriber(Rejections& rejections) : rejections_(rejections) {}

  std::string Message(JsonValue object, In message) {
    std::string out;
    const std::vector<JsonField>& fields = FieldsOf(message);
    object.ForEachMember([&](std::string_view name, JsonValue value) {
      const auto field = std::find_if(fields.begin(), fields.end(), [&](const JsonField& known) {
        return IsNameOf(known, name);
      });
      if (field == fields.end() || value.kind() == JsonValue::Kind::kNull) return;
      if (value.kind() != JsonValue::Kind::kArray) return Write(*field, value, out);
      value.ForEachElement([&](JsonValue element) {
        if (field->type != kRecord) return Write(*field, element, out);
        rejections_.Guard([&] { Write(*field, element, out); });
      });
    });
    return out;
  }

 private:
  template <typename Value>
  static Value Checked(const std::optional<Value>& read, const JsonField& field, JsonValue value) {
    if (read) return *read;
    throw BadRecord(Quoted(value.ToText()) + " is no valid " + std::string(field.name));
  }

  static std::optional<uint64_t> Integer(const std::string& text, bool may_be_negative) {
    if (const auto number = ParseNumber<uint64_t>(text)) return number;
    if (const auto number = ParseNumber<int64_t>(text); number && may_be_negative) return number;
    const double real = ParseNumber<double>(text).value_or(NAN);
    if (real >= 0 && real < 0x1p64 && real == std::floor(real)) return static_cast<uint64_t>(real);
    return EnumNumber(text);
  }

  void Write(const JsonField& field, JsonValue value, std::string& out) {
    const auto text = [&] { return Checked(value.AsString(), field, value); };
    const auto integer = [&] {
      return Checked(Integer(value.ToText(), !field.name.ends_with("Nano")), field, value);
    };
    protozero::pbf_writer writer(out);
    switch (field.type) {
      case kString:
        return writer.add_string(field.number, text().data(), text().size());
      case kHex:
        return writer.add_bytes(field.number, FromHex(text()));
      case kBase64:
        return writer.add_bytes(field.number, FromBase64(text()));
      case kBool:
        return writer.add_bool(field.number, Checked(value.AsBoolean(), field, value));
      case kVarint:
        return writer.add_uint64(field.number, integer());
      case kZigzag:
        return writer.add_sint32(field.number, static_cast<int32_t>(integer()));
      case kFixed32:
        return writer.add_fixed32(field.number, static_cast<uint32_t>(integer()));
      case kFixed64:
        return writer.add_fixed64(field.number, integer());
      case kDouble:
        return writer.add_double(field.number,
                                 Checked(ParseNumber<double>(value.ToText()), field, value));
      case kMessage:
      case kRecord:
        return writer.add_message(field.number, Message(value, field.message));
    }
  }

  Rejections& rejections_;
};

}  // namespace

std::string OtlpJsonToProtobuf(std::string_view json, Signal signal, Rejections& rejections) {
  // A map takes four levels here, and the decoders have the last word on a record's depth.
  JsonParser parser(5 * kDeepestNesting);
  return OtlpTranscriber(rejections)
      .Message(parser.Parse(json), signal == Signal::kLogs     ? In::kLogsRequest
                                   : signal == Signal::kTraces ? In::kTracesRequest
                                                               : In::kMetricsRequest);
}

}  // namespace columnar::ingest
