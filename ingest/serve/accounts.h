#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "ingest/database/group_writer.h"
#include "ingest/serve/admission.h"

namespace columnar::ingest {

// Senders who log in to PostgreSQL, and write with the rights of their own roles.
class Accounts {
 public:
  Accounts(ConnectionOptions options, WriteContext& context);

  // Takes the header Authorization. Throws a Refusal, or DatabaseError if the server cannot say.
  std::shared_ptr<GroupWriter> LogIn(std::string_view authorization);
  // Closes their connections.
  void ForgetIdle();

 private:
  struct Account {
    std::shared_ptr<GroupWriter> writer;
    Clock::time_point checked_at;
  };

  Account Find(const ConnectionOptions& login);
  void Check(const ConnectionOptions& login);

  ConnectionOptions options_;
  WriteContext& context_;
  Turns checks_;  // Wrong passwords must not use up the server's connections.
  std::mutex mutex_;
  std::map<std::string, Account> accounts_;
};

}  // namespace columnar::ingest
