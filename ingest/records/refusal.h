#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace columnar::ingest {

enum class Status : uint16_t {
  kOk = 200,
  kCreated = 201,
  kNoContent = 204,
  kBadRequest = 400,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kTooLarge = 413,
  kUnsupportedType = 415,
  kUnavailable = 503,  // The one answer that every sender retries.
};

// Ends a whole request or file.
class Refusal : public std::runtime_error {
 public:
  explicit Refusal(const std::string& message) : Refusal(Status::kBadRequest, message) {}
  Refusal(Status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  Status status() const { return status_; }

 private:
  Status status_;
};

// Costs only the record in which it is thrown. Anywhere else it is a refusal like any other.
class BadRecord : public Refusal {
 public:
  explicit BadRecord(const std::string& message) : Refusal(message) {}
};

// The records of one request that are not stored.
struct Rejections {
  void Add(const std::string& reason, int64_t records = 1) {
    if (count == 0) first_reason = reason;
    count += records;
  }

  template <typename Decode>
  void Guard(const Decode& decode) {
    try {
      decode();
    } catch (const BadRecord& bad) {
      Add(bad.what());
    }
  }

  int64_t count = 0;
  std::string first_reason;
};

}  // namespace columnar::ingest
