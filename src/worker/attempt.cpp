#include "worker/attempt.h"

#include "pg/guard.h"
#include "worker/job_history.h"
#include "worker/relation_state.h"
#include "worker/settings.h"

namespace columnar {
namespace {

constexpr int kNapsAfterYielding = 3;
constexpr int kMostNapsAfterFailing = 300;

// In the transaction's memory; empty if the relation is gone.
const char* DescribeTask(Oid relation, Task task) {
  const char* name = get_rel_name(relation);
  if (name == nullptr) return "";
  const char* schema = get_namespace_name(get_rel_namespace(relation));
  return psprintf("columnar: %s of %s", NameOf(task), quote_qualified_identifier(schema, name));
}

void AddTaskToError(void* description) { errcontext("%s", static_cast<const char*>(description)); }

}  // namespace

Attempt AttemptTransaction(const std::function<bool()>& body) {
  // A request to yield that comes late was meant for the transaction before.
  QueryCancelPending = false;
  try {
    const bool is_done = pg::Call([&] {
      CHECK_FOR_INTERRUPTS();
      SetCurrentStatementStartTimestamp();
      StartTransactionCommand();
      const bool result = pg::Entry(body);
      CommitTransactionCommand();
      return result;
    });
    return {is_done ? Attempt::Outcome::kDone : Attempt::Outcome::kYielded, ""};
  } catch (const pg::PostgresError& error) {
    const bool has_yielded = IsInterruption(error.data()->sqlerrcode);
    pg::Call([&] {
      HOLD_INTERRUPTS();
      AbortOutOfAnyTransaction();
      ErrorData report = *error.data();
      report.elevel = has_yielded ? DEBUG1 : WARNING;
      ThrowErrorData(&report);
      RESUME_INTERRUPTS();
    });
    return {has_yielded ? Attempt::Outcome::kYielded : Attempt::Outcome::kFailed, error.what()};
  }
}

Attempt AttemptTask(Oid relation, Task task, const std::function<bool()>& body) {
  Attempt attempt = AttemptTransaction([&] {
    return pg::Call([&] {
      const char* description = DescribeTask(relation, task);
      pgstat_report_activity(STATE_RUNNING, description);
      // The guard takes this off the stack again.
      ErrorContextCallback context{error_context_stack, AddTaskToError,
                                   const_cast<char*>(description)};
      error_context_stack = &context;
      return pg::Entry(body);
    });
  });
  if (attempt.is_done()) return attempt;
  ChangeState(relation, [&](RelationState& state) {
    const TimestampTz now = GetCurrentTimestamp();
    if (attempt.outcome == Attempt::Outcome::kYielded) {
      state.pauses[task].until = now + Naps(kNapsAfterYielding);
    } else {
      state.BackOff(task, kMostNapsAfterFailing);
      state.failure = {task, now, SharedMessage::Of(attempt.error.c_str())};
    }
  });
  return attempt;
}

}  // namespace columnar
