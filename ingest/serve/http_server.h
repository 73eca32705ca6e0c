#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include "ingest/serve/http.h"
#include "ingest/serve/listener.h"

struct MHD_Daemon;

namespace columnar::ingest {

// HTTP/1.1 with a thread for each connection, so that an exchange can simply wait for its commit.
class HttpServer {
 public:
  struct Options {
    std::string certificate;  // Both in PEM, or both empty for plain HTTP.
    std::string key;
    std::chrono::steady_clock::duration patience;
  };

  HttpServer(Listener& listener, Options options, BeginExchange begin);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  // Call it a few times a second.
  void CutOffStalledClients();
  void StopAccepting();
  bool has_exchanges() const { return exchanges_ > 0; }

 private:
  struct Client;
  struct Callbacks;

  Listener& listener_;
  const Options options_;
  const BeginExchange begin_;
  std::mutex mutex_;
  std::map<void*, std::unique_ptr<Client>> clients_;
  std::atomic<size_t> exchanges_ = 0;
  std::atomic<bool> is_accepting_ = true;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace columnar::ingest
