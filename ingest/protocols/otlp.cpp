#include "ingest/protocols/otlp.h"

#include <protozero/pbf_writer.hpp>

#include "ingest/records/visible_text.h"

namespace columnar::ingest {

void DecodeOtlp(std::string_view body, bool is_json, Instant now, Batch& batch) {
  std::string protobuf;
  if (is_json) body = protobuf = OtlpJsonToProtobuf(body, batch.signal, batch.rejections);
  switch (batch.signal) {
    case Signal::kLogs:
      return DecodeOtlpLogs(body, now, batch);
    case Signal::kTraces:
      return DecodeOtlpTraces(body, now, batch);
    case Signal::kMetrics:
      return DecodeOtlpMetrics(body, now, batch);
  }
}

std::string OtlpResponse(const Batch& batch, bool is_json) {
  const Rejections& rejections = batch.rejections;
  if (rejections.count == 0) return is_json ? "{}" : "";
  if (is_json) {
    const char* count_name = batch.signal == Signal::kLogs     ? "rejectedLogRecords"
                             : batch.signal == Signal::kTraces ? "rejectedSpans"
                                                               : "rejectedDataPoints";
    JsonObject partial;
    partial.Text(count_name, std::to_string(rejections.count))
        .Text("errorMessage", rejections.first_reason);
    return JsonObject().Json("partialSuccess", partial.Closed()).Closed();
  }
  std::string partial, response;
  protozero::pbf_writer(partial).add_int64(1, rejections.count);
  protozero::pbf_writer(partial).add_string(2, Visible(rejections.first_reason));
  protozero::pbf_writer(response).add_message(1, partial);
  return response;
}

std::string OtlpStatus(std::string_view message, bool is_json) {
  if (is_json) return JsonObject().Text("message", message).Closed();
  std::string status;
  protozero::pbf_writer(status).add_string(2, Visible(message));
  return status;
}

}  // namespace columnar::ingest
