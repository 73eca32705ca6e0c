#include "ingest/protocols/otlp.h"
#include "ingest/protocols/otlp_values.h"
#include "ingest/protocols/protobuf.h"
#include "ingest/records/span_record.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {
namespace {

// A value that a later version of OTLP adds is kept as its number.
std::string EnumName(std::string prefix, std::initializer_list<const char*> names, uint64_t value) {
  return prefix.append(value < names.size() ? names.begin()[value] : std::to_string(value));
}

// An event's or a link's attributes are followed by the count of those that were dropped.
void AppendWithAttributes(std::string& array, JsonObject& item, std::string_view message,
                          uint32_t field) {
  JsonObject attributes;
  ForEachField(message, field, [&](std::string_view pair) { AddAttribute(attributes, pair); });
  item.Json("attributes", attributes.Closed())
      .IntegerIfAny("dropped_attributes_count",
                    static_cast<uint32_t>(NumberOf(message, Varint(field + 1))));
  CheckDecodedSize(array.size());
  AppendJsonComma(array);
  array += item.Closed();
}

void AppendEvent(std::string& events, std::string_view event) {
  JsonObject item;
  item.Json("time_unix_nano", std::to_string(NumberOf(event, Fixed64(1))))
      .Text("name", BytesOf(event, 2));
  AppendWithAttributes(events, item, event, 3);
}

void AppendLink(std::string& links, std::string_view link) {
  JsonObject item;
  item.Text("trace_id", Hex(BytesOf(link, 1)))
      .Text("span_id", Hex(BytesOf(link, 2)))
      .TextIfAny("trace_state", BytesOf(link, 3))
      .IntegerIfAny("flags", static_cast<uint32_t>(NumberOf(link, Fixed32(6))));
  AppendWithAttributes(links, item, link, 4);
}

void ReadSpan(std::string_view message, SpanRecord& span) {
  uint64_t kind = 0;
  std::string_view status;
  for (Fields fields(message); fields.Next();) {
    switch (fields.key()) {
      case Delimited(1):
        span.trace_id = Hex(fields.bytes());
        break;
      case Delimited(2):
        span.span_id = Hex(fields.bytes());
        break;
      case Delimited(3):
        span.trace_state = fields.bytes();
        break;
      case Delimited(4):
        span.parent_span_id = Hex(fields.bytes());
        break;
      case Delimited(5):
        span.name = fields.bytes();
        break;
      case Varint(6):
        kind = fields.number();
        break;
      case Fixed64(7):
        span.start_nanos = fields.number();
        break;
      case Fixed64(8):
        span.end_nanos = fields.number();
        break;
      case Delimited(9):
        AddAttribute(span.attributes, fields.bytes());
        break;
      case Varint(10):
        span.details.IntegerIfAny("dropped_attributes_count", fields.signed_number());
        break;
      case Delimited(11):
        AppendEvent(span.events, fields.bytes());
        break;
      case Varint(12):
        span.details.IntegerIfAny("dropped_events_count", fields.signed_number());
        break;
      case Delimited(13):
        AppendLink(span.links, fields.bytes());
        break;
      case Varint(14):
        span.details.IntegerIfAny("dropped_links_count", fields.signed_number());
        break;
      case Delimited(15):
        status = fields.bytes();
        break;
      case Fixed32(16):
        span.flags = static_cast<int32_t>(fields.number());
        break;
      default:
        break;
    }
  }
  span.kind = EnumName(
      "SPAN_KIND_", {"UNSPECIFIED", "INTERNAL", "SERVER", "CLIENT", "PRODUCER", "CONSUMER"}, kind);
  span.status_code =
      EnumName("STATUS_CODE_", {"UNSET", "OK", "ERROR"}, NumberOf(status, Varint(3)));
  span.status_message = BytesOf(status, 2);
}

}  // namespace

void DecodeOtlpTraces(std::string_view protobuf, Instant now, Batch& batch) {
  ForEachOtlpRecord(protobuf, batch.rejections,
                    [&](const OtlpScope& scope, std::string_view message) {
                      SpanRecord span;
                      span.details = scope.origin.details;
                      ReadSpan(message, span);
                      if (span.start_nanos == 0) {
                        span.start_nanos = span.end_nanos != 0 ? span.end_nanos : now.micros * 1000;
                      }
                      AppendSpanRow(batch.rows, scope.origin, span);
                    });
}

}  // namespace columnar::ingest
