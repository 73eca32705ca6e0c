#pragma once

#include <memory>
#include <string>

#include "ingest/records/batch.h"
#include "ingest/serve/http.h"

namespace columnar::ingest {

// How the request of one protocol that sends records is read and answered.
class Dialect {
 public:
  virtual ~Dialect() = default;

  virtual const char* name() const = 0;
  virtual Signal signal() const { return Signal::kLogs; }
  // Throws a Refusal for a Content-Type that it does not take.
  virtual void CheckType() const {}
  // The body is free of its Content-Encoding, unless that is snappy.
  virtual void Decode(std::string_view body, Instant now, Batch& batch) = 0;
  // What it holds until it answers.
  virtual size_t bytes() const { return 0; }
  virtual Response Answer(const Batch& committed) const;
  virtual Response Refuse(Status status, std::string_view message) const;
};

// Null if the path takes no records. The request must outlast the dialect.
std::unique_ptr<Dialect> DialectFor(const Request& request);

// For a path that Elasticsearch's clients ask about before they send, or nothing.
std::optional<Response> GreetingFor(const Request& request);

Response PlainResponse(Status status, std::string_view line);

}  // namespace columnar::ingest
