#pragma once

#include <functional>
#include <string>

#include "pg/postgres.h"
#include "worker/task.h"

namespace columnar {

struct Attempt {
  enum class Outcome : uint8_t { kDone, kYielded, kFailed };

  Outcome outcome = Outcome::kDone;
  std::string error;

  bool is_done() const { return outcome == Outcome::kDone; }
};

// Runs `body` in a transaction of a worker, and logs an error in place of raising it. The body
// returns false if somebody else has the lock that it needs.
Attempt AttemptTransaction(const std::function<bool()>& body);

// The same, shown in pg_stat_activity. Unless it is done, the task pauses in the relation's state.
Attempt AttemptTask(Oid relation, Task task, const std::function<bool()>& body);

}  // namespace columnar
