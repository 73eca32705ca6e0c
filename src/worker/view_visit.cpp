#include "worker/view_visit.h"

#include <algorithm>

#include "worker/attempt.h"
#include "worker/maintained_table.h"
#include "worker/relation_state.h"
#include "worker/worker_slots.h"

namespace columnar {

TimestampTz NextRunOf(const ViewJob& job) {
  return std::max(job.due, StateOf(job.view).pauses[Task::kView].until);
}

void AttemptViewJob(const ViewJob& job) {
  my_worker_slot->may_block_readers = job.kind == ViewJob::Kind::kRefresh;
  const Attempt attempt = AttemptTask(job.view, Task::kView, [&] {
    const FreshSnapshot snapshot;
    RunViewJob(job);
    return true;
  });
  my_worker_slot->may_block_readers = false;

  if (attempt.is_done()) {
    ChangeState(job.view, [](RelationState& state) { state.Settle(Task::kView); });
  } else if (attempt.outcome == Attempt::Outcome::kFailed) {
    AttemptTransaction([&] {
      const FreshSnapshot snapshot;
      RecordViewJobFailure(job, attempt.error.c_str());
      return true;
    });
  }
}

}  // namespace columnar
