#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/records/refusal.h"

namespace columnar::ingest {

// All but the body. It lasts as long as its exchange.
struct Request {
  std::string_view method;
  std::string_view path;
  // These give an empty string for what is missing.
  std::function<std::string_view(const char* name)> header;
  std::function<std::string_view(const char* name)> argument;
};

struct Response {
  Status status = Status::kOk;
  std::string content_type = {};
  std::string body = {};
  std::vector<std::pair<const char*, const char*>> headers = {};
};

// One request, from its head to its answer, all in one thread.
class Exchange {
 public:
  virtual ~Exchange() = default;

  // Once it is true, the rest of the body is of no use.
  virtual bool is_refused() const = 0;
  virtual void Receive(std::string_view part_of_body) = 0;
  virtual Response Answer() = 0;
};

using BeginExchange = std::function<std::unique_ptr<Exchange>(Request)>;

}  // namespace columnar::ingest
