#include "ingest/serve/dialects.h"

#include "ingest/protocols/elasticsearch.h"
#include "ingest/protocols/json_lines.h"
#include "ingest/protocols/loki.h"
#include "ingest/protocols/otlp.h"
#include "ingest/protocols/remote_write.h"
#include "ingest/records/ascii.h"
#include "ingest/records/visible_text.h"
#include "ingest/streams/decompress.h"

namespace columnar::ingest {
namespace {

constexpr const char* kJsonType = "application/json";
constexpr const char* kProtobufType = "application/x-protobuf";

bool HasType(const Request& request, std::string_view type) {
  std::string_view header = request.header("Content-Type");
  return EqualIgnoringCase(Trimmed(TakeUntil(header, ';')), type);
}

std::string RejectionText(const Batch& batch) {
  return "stored " + std::to_string(batch.stored()) + " and rejected " +
         std::to_string(batch.rejections.count) + ": " + batch.rejections.first_reason;
}

class OtlpDialect : public Dialect {
 public:
  OtlpDialect(const Request& request, Signal signal)
      : request_(request), signal_(signal), is_json_(HasType(request, kJsonType)) {}

  const char* name() const override {
    return signal_ == Signal::kLogs     ? "otlp_logs"
           : signal_ == Signal::kTraces ? "otlp_traces"
                                        : "otlp_metrics";
  }
  Signal signal() const override { return signal_; }

  void CheckType() const override {
    if (is_json_ || HasType(request_, kProtobufType) || HasType(request_, "application/protobuf"))
      return;
    throw Refusal(Status::kUnsupportedType,
                  "the Content-Type must be application/x-protobuf or application/json");
  }

  void Decode(std::string_view body, Instant now, Batch& batch) override {
    DecodeOtlp(body, is_json_, now, batch);
  }

  Response Answer(const Batch& committed) const override {
    if (committed.stored() == 0 && committed.rejections.count > 0) {
      return Refuse(Status::kBadRequest, RejectionText(committed));
    }
    return {Status::kOk, type(), OtlpResponse(committed, is_json_)};
  }

  Response Refuse(Status status, std::string_view message) const override {
    return {status, type(), OtlpStatus(message, is_json_)};
  }

 private:
  const char* type() const { return is_json_ ? kJsonType : kProtobufType; }

  const Request& request_;
  Signal signal_;
  bool is_json_;
};

class RemoteWriteDialect : public Dialect {
 public:
  explicit RemoteWriteDialect(const Request& request) : request_(request) {}

  const char* name() const override { return "remote_write"; }
  Signal signal() const override { return Signal::kMetrics; }

  // A request of version 2 would look like an empty one of version 1.
  void CheckType() const override {
    const std::string_view type = request_.header("Content-Type");
    const bool names_other =
        type.find("proto=") != type.npos && type.find("prometheus.WriteRequest") == type.npos;
    if (names_other || request_.header("X-Prometheus-Remote-Write-Version").starts_with('2')) {
      throw Refusal(
          Status::kUnsupportedType,
          "only remote write 1.0 is supported: set protobuf_message to prometheus.WriteRequest");
    }
  }

  void Decode(std::string_view body, Instant, Batch& batch) override {
    // VictoriaMetrics' agent uses zstd in Snappy's place.
    if (request_.header("Content-Encoding") == "zstd") return DecodeRemoteWrite(body, batch);
    DecodeRemoteWrite(SnappyDecompressed(body), batch);
  }

 private:
  const Request& request_;
};

class LokiDialect : public Dialect {
 public:
  explicit LokiDialect(const Request& request) : is_json_(HasType(request, kJsonType)) {}

  const char* name() const override { return "loki"; }

  void Decode(std::string_view body, Instant now, Batch& batch) override {
    if (is_json_) return DecodeLokiJson(body, now, batch);
    DecodeLokiProtobuf(SnappyDecompressed(body), now, batch);
  }

 private:
  bool is_json_;
};

class LinesDialect : public Dialect {
 public:
  explicit LinesDialect(const Request& request) : service_(request.argument("service")) {}

  const char* name() const override { return "lines"; }

  void Decode(std::string_view body, Instant now, Batch& batch) override {
    if (CompressionOf(body)) throw Refusal("the body is compressed: say so in Content-Encoding");
    DecodeJsonLines(body, service_, now, batch);
  }

  Response Answer(const Batch& committed) const override {
    JsonObject counts;
    counts.Integer("accepted", static_cast<int64_t>(committed.stored()))
        .Integer("rejected", committed.rejections.count)
        .TextIfAny("error", committed.rejections.first_reason);
    return {Status::kOk, kJsonType, counts.Closed() + "\n"};
  }

 private:
  std::string_view service_;
};

Response ElasticsearchResponse(Status status, std::string json) {
  return {status, kJsonType, std::move(json), {{"X-Elastic-Product", "Elasticsearch"}}};
}

class BulkDialect : public Dialect {
 public:
  explicit BulkDialect(std::string_view index) : index_(index) {}

  const char* name() const override { return "elasticsearch"; }

  void Decode(std::string_view body, Instant now, Batch& batch) override {
    bulk_ = std::make_unique<BulkRequest>(body, index_, now, batch);
  }
  size_t bytes() const override { return bulk_->bytes(); }

  Response Answer(const Batch& committed) const override {
    return ElasticsearchResponse(Status::kOk, bulk_->Response(committed));
  }
  Response Refuse(Status status, std::string_view message) const override {
    return ElasticsearchResponse(status, ElasticsearchError(message, status));
  }

 private:
  std::string_view index_;
  std::unique_ptr<BulkRequest> bulk_;
};

}  // namespace

Response PlainResponse(Status status, std::string_view line) {
  return {status, "text/plain; charset=utf-8", Visible(line) + "\n"};
}

Response Dialect::Refuse(Status status, std::string_view message) const {
  return PlainResponse(status, message);
}

// As Prometheus and Loki do: the other records are stored, and 400 says not to send them again.
Response Dialect::Answer(const Batch& committed) const {
  if (committed.rejections.count == 0) return {Status::kNoContent};
  return Refuse(Status::kBadRequest, RejectionText(committed));
}

std::unique_ptr<Dialect> DialectFor(const Request& request) {
  std::string_view path = request.path;
  if (path == "/v1/logs") return std::make_unique<OtlpDialect>(request, Signal::kLogs);
  if (path == "/v1/traces") return std::make_unique<OtlpDialect>(request, Signal::kTraces);
  if (path == "/v1/metrics") return std::make_unique<OtlpDialect>(request, Signal::kMetrics);
  if (path == "/v1/lines") return std::make_unique<LinesDialect>(request);
  if (path == "/api/v1/write") return std::make_unique<RemoteWriteDialect>(request);
  if (path == "/loki/api/v1/push") return std::make_unique<LokiDialect>(request);
  if (path == "/_bulk") return std::make_unique<BulkDialect>("");
  TakePrefix(path, "/");
  const std::string_view index = TakeUntil(path, '/');
  return path == "_bulk" ? std::make_unique<BulkDialect>(index) : nullptr;
}

std::optional<Response> GreetingFor(const Request& request) {
  if (!IsAmong(request.path, {"/", "/_cluster/health", "/_cat/health"})) return {};
  return ElasticsearchResponse(Status::kOk, ElasticsearchGreeting());
}

}  // namespace columnar::ingest
