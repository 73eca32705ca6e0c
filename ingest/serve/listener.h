#pragma once

#include <sys/socket.h>

#include <string>

namespace columnar::ingest {

// A TCP socket that listens.
class Listener {
 public:
  // HOST:PORT, with an IPv6 host in brackets. Port 0 takes any that is free.
  explicit Listener(const std::string& address);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() { Close(); }

  int socket() const { return socket_; }
  bool is_loopback() const;
  std::string address() const;
  void Close();

 private:
  int socket_ = -1;
  sockaddr_storage bound_{};
};

bool IsLoopback(const sockaddr_storage& address);

}  // namespace columnar::ingest
