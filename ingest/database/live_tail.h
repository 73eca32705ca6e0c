#pragma once

#include <functional>
#include <optional>
#include <string>

#include "ingest/database/connection.h"

namespace columnar::ingest {

// The rows of a log table that are committed after its construction, each once.
class LiveTail {
 public:
  struct Options {
    std::string table = "otel_logs";
    std::string query;
    std::string service;
    bool gives_json = false;
  };

  LiveTail(ConnectionOptions connection, Options options);

  // Returns whether more may be waiting. After a DatabaseError, the next call connects again and
  // goes on where this one began.
  bool Poll(const std::function<void(std::string_view entry)>& visit);

 private:
  Connection& connection();
  std::string SelectArrivals();
  void StartFromNow();
  bool IsFullStep(const std::string& next);

  ConnectionOptions connection_options_;
  Options options_;
  std::optional<Connection> connection_;
  std::string statement_;
  std::string position_;
};

}  // namespace columnar::ingest
