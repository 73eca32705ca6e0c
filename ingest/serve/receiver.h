#pragma once

#include <memory>
#include <optional>

#include "ingest/serve/accounts.h"
#include "ingest/serve/admission.h"
#include "ingest/serve/counters.h"
#include "ingest/serve/http.h"

namespace columnar::ingest {

// Everything between HTTP and the database.
class Receiver {
 public:
  struct Options {
    ConnectionOptions connection;
    bool requires_credentials = false;
    size_t memory_bytes = size_t{128} << 20;
  };

  Receiver(const Options& options, WriteContext& context);

  std::unique_ptr<Exchange> Begin(Request request);
  void ForgetIdleAccounts();

 private:
  class Visit;

  Response Health();
  Response Metrics() const;

  WriteContext& context_;
  std::shared_ptr<GroupWriter> own_writer_;
  std::optional<Accounts> accounts_;
  MemoryBudget memory_;
  // What these two take is not in the budget until they are done.
  Turns decoding_;
  Turns reading_;
  Turns pinging_;
  Counters counters_;
};

}  // namespace columnar::ingest
