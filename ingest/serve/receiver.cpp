#include "ingest/serve/receiver.h"

#include <snappy.h>

#include <algorithm>
#include <thread>

#include "ingest/database/report.h"
#include "ingest/database/series_reader.h"
#include "ingest/records/ascii.h"
#include "ingest/records/limits.h"
#include "ingest/records/visible_text.h"
#include "ingest/serve/dialects.h"
#include "ingest/streams/decompress.h"

namespace columnar::ingest {
namespace {

constexpr std::string_view kReadPath = "/api/v1/read";
constexpr std::chrono::minutes kLongestRead(2);  // Prometheus's own limit for a query.

std::optional<Compression> ContentEncodingOf(const Request& request) {
  const std::string_view name = Trimmed(request.header("Content-Encoding"));
  const auto is = [&](std::string_view known) { return EqualIgnoringCase(name, known); };
  if (is("gzip") || is("x-gzip") || is("deflate")) return Compression::kGzip;
  if (is("zstd")) return Compression::kZstd;
  const bool implies_snappy = request.path.find("/api/v1/") != std::string_view::npos;
  if (is("") || is("identity") || (is("snappy") && implies_snappy)) return {};
  throw Refusal(Status::kUnsupportedType,
                "the Content-Encoding " + Quoted(name) + " is not gzip, deflate or zstd");
}

}  // namespace

class Receiver::Visit final : public Exchange {
 public:
  Visit(Receiver& receiver, Request request)
      : receiver_(receiver),
        request_(std::move(request)),
        dialect_(DialectFor(request_)),
        lease_(receiver.memory_) {
    Attempt([&] { Admit(); });
  }

  bool is_refused() const override { return response_.has_value(); }

  void Receive(std::string_view part_of_body) override {
    Attempt([&] {
      if (body_.size() + part_of_body.size() > kMostInputBytes) RefuseLargeBody();
      lease_.Resize(body_.size() + part_of_body.size());
      body_ += part_of_body;
    });
  }

  Response Answer() override {
    if (!response_)
      Attempt([&] { response_ = dialect_ ? Write() : is_read() ? Read() : Describe(); });
    Response response = std::move(response_).value_or(Response{});
    if (response.status == Status::kUnavailable) response.headers.emplace_back("Retry-After", "1");
    if (response.status == Status::kUnauthorized) {
      response.headers.emplace_back("WWW-Authenticate",
                                    R"(Basic realm="columnar", charset="UTF-8")");
    }
    if (response.status == Status::kMethodNotAllowed) {
      response.headers.emplace_back("Allow", takes_body() ? "POST, PUT" : "GET, HEAD");
    }
    if (takes_body()) {
      Count("requests_total", "code", std::to_string(static_cast<int>(response.status)), 1);
    }
    return response;
  }

 private:
  bool is_read() const { return request_.path == kReadPath; }
  bool takes_body() const { return dialect_ || is_read(); }

  void Admit() {
    if (!takes_body() && !IsAmong(request_.path, {"/health", "/metrics"}) &&
        !GreetingFor(request_)) {
      throw Refusal(Status::kNotFound, "no such path; columnar-ingest serve --help lists them");
    }
    if (takes_body() ? !IsAmong(request_.method, {"POST", "PUT"})
                     : !IsAmong(request_.method, {"GET", "HEAD"})) {
      throw Refusal(Status::kMethodNotAllowed, takes_body() ? "use POST" : "use GET");
    }
    // Any page that is open in a browser could otherwise post to loopback.
    if (!request_.header("Origin").empty())
      throw Refusal(Status::kForbidden, "requests from web pages are refused");
    if (request_.path == "/health") return;
    writer_ = receiver_.accounts_ ? receiver_.accounts_->LogIn(request_.header("Authorization"))
                                  : receiver_.own_writer_;
    if (dialect_) dialect_->CheckType();
    compression_ = ContentEncodingOf(request_);
    if (ParseNumber<size_t>(request_.header("Content-Length")) > kMostInputBytes) RefuseLargeBody();
  }

  std::string TakeBody() {
    std::string body = std::move(body_);
    return compression_ ? Decompressed(*compression_, body) : std::move(body);
  }

  Response Write() {
    Batch batch(dialect_->signal());
    {
      const Turns::Turn turn(receiver_.decoding_);
      dialect_->Decode(TakeBody(), Instant::Now(), batch);
      lease_.Resize(batch.bytes() + dialect_->bytes());
    }
    writer_->Write(batch);
    Count("records_total", "outcome", "stored", batch.stored());
    Count("records_total", "outcome", "rejected", batch.rejections.count);
    return dialect_->Answer(batch);
  }

  Response Read() {
    const Turns::Turn turn(receiver_.reading_);
    const std::vector<ReadQuery> queries = DecodeReadRequest(SnappyDecompressed(TakeBody()));
    Connection connection(writer_->options(), Clock::now() + receiver_.context_.patience);
    connection.set_deadline(Clock::now() + kLongestRead);
    SeriesReader reader(connection);
    std::string results;
    for (const ReadQuery& query : queries) AppendReadResult(results, reader.Read(query));
    Response response{Status::kOk, "application/x-protobuf", "", {{"Content-Encoding", "snappy"}}};
    snappy::Compress(results.data(), results.size(), &response.body);
    lease_.Resize(response.body.size());
    return response;
  }

  Response Describe() {
    if (std::optional<Response> greeting = GreetingFor(request_)) return *greeting;
    return request_.path == "/health" ? receiver_.Health() : receiver_.Metrics();
  }

  // Whatever is not the request's own fault is 503, as senders drop their data after a 500.
  template <typename Step>
  void Attempt(const Step& step) {
    try {
      step();
    } catch (const Refusal& refusal) {
      Refuse(refusal.status(), refusal.what());
    } catch (const DatabaseError& error) {
      ReportRarely(error.what());
      if (error.is_about_rows()) return Refuse(Status::kBadRequest, error.what());
      if (error.sqlstate() == "42501" && receiver_.accounts_)
        return Refuse(Status::kForbidden, error.what());
      Refuse(Status::kUnavailable,
             "the database cannot take this now; the receiver's log says why");
    } catch (const std::exception& problem) {
      ReportRarely(problem.what());
      Refuse(Status::kUnavailable, "the receiver cannot take this now; its log says why");
    }
  }

  void Refuse(Status status, std::string_view message) {
    std::string().swap(body_);
    lease_.Resize(0);
    response_ = dialect_ ? dialect_->Refuse(status, message) : PlainResponse(status, message);
  }

  void Count(const char* counter, const std::string& label, const std::string& value,
             uint64_t count) {
    const std::string protocol = dialect_ ? dialect_->name() : "remote_read";
    receiver_.counters_.Add(counter,
                            "protocol=\"" + protocol + "\"," + label + "=\"" + value + "\"", count);
  }

  Receiver& receiver_;
  const Request request_;
  const std::unique_ptr<Dialect> dialect_;
  MemoryBudget::Lease lease_;
  std::shared_ptr<GroupWriter> writer_;
  std::optional<Compression> compression_;
  std::string body_;
  std::optional<Response> response_;
};

Receiver::Receiver(const Options& options, WriteContext& context)
    : context_(context),
      own_writer_(std::make_shared<GroupWriter>(options.connection, context)),
      memory_(options.memory_bytes),
      decoding_(std::clamp(std::thread::hardware_concurrency(), 2U, 4U), context.patience),
      reading_(2, kLongestRead),
      pinging_(1, context.patience) {
  if (options.requires_credentials) accounts_.emplace(options.connection, context);
}

std::unique_ptr<Exchange> Receiver::Begin(Request request) {
  return std::make_unique<Visit>(*this, std::move(request));
}

void Receiver::ForgetIdleAccounts() {
  if (accounts_) accounts_->ForgetIdle();
}

Response Receiver::Health() {
  const Turns::Turn turn(pinging_);
  if (!accounts_) {
    const Connection works(own_writer_->options(), Clock::now() + context_.patience);
  } else if (!AcceptsConnections(own_writer_->options())) {  // The program may have no role.
    throw Refusal(Status::kUnavailable, "the database does not accept connections");
  }
  return PlainResponse(Status::kOk, "ok");
}

Response Receiver::Metrics() const {
  return {Status::kOk, "text/plain; version=0.0.4",
          counters_.Text() + Counters::TextOf("commits_total", "counter", context_.commits) +
              Counters::TextOf("held_bytes", "gauge", memory_.held()) +
              Counters::TextOf("cached_series", "gauge", context_.series.size())};
}

}  // namespace columnar::ingest
