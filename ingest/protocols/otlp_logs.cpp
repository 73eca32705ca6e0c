#include "ingest/formats/severity.h"
#include "ingest/protocols/otlp.h"
#include "ingest/protocols/otlp_values.h"
#include "ingest/protocols/protobuf.h"
#include "ingest/records/log_record.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {
namespace {

void ReadLogRecord(std::string_view message, Instant now, LogRecord& record) {
  uint64_t nanos = 0;
  std::string_view body;
  for (Fields fields(message); fields.Next();) {
    switch (fields.key()) {
      case Fixed64(1):
        nanos = fields.number();
        break;
      case Varint(2):
        record.severity_number = static_cast<int32_t>(fields.number());
        break;
      case Delimited(3):
        record.severity_text = fields.bytes();
        break;
      case Delimited(5):
        body = fields.bytes();
        break;
      case Delimited(6):
        AddAttribute(record.attributes, fields.bytes());
        break;
      case Varint(7):
        record.details.IntegerIfAny("dropped_attributes_count", fields.signed_number());
        break;
      case Fixed32(8):
        record.flags = static_cast<int32_t>(fields.number());
        break;
      case Delimited(9):
        record.trace_id = Hex(fields.bytes());
        break;
      case Delimited(10):
        record.span_id = Hex(fields.bytes());
        break;
      case Fixed64(11):
        if (fields.number() != 0) record.observed_time = Instant::FromNanos(fields.number());
        break;
      case Delimited(12):
        record.event_name = fields.bytes();
        break;
      default:
        break;
    }
  }
  record.time = nanos != 0 ? Instant::FromNanos(nanos) : record.observed_time.value_or(now);
  if (record.severity_text.empty()) record.severity_text = SeverityText(record.severity_number);
  const ValueForm form = AppendValueText(record.body, body);
  record.has_body = form != ValueForm::kNone;
  if (form == ValueForm::kBytes) record.details.Text("body_type", "base64");
  if (form == ValueForm::kJson) record.details.Text("body_type", "json");
}

}  // namespace

void DecodeOtlpLogs(std::string_view protobuf, Instant now, Batch& batch) {
  LogRecord record;
  ForEachOtlpRecord(protobuf, batch.rejections, [&](const OtlpScope& scope, std::string_view log) {
    record.Reset(scope.origin);
    ReadLogRecord(log, now, record);
    AppendLogRow(batch.rows, scope.origin, record);
  });
}

}  // namespace columnar::ingest
