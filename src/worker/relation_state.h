#pragma once

// What one round of background work must tell the next about a table or view. Only relations with
// work pending or an error take up room.

#include <functional>

#include "worker/shared_memory.h"
#include "worker/task.h"

namespace columnar {

struct RelationState {
  struct Pause {
    TimestampTz until = 0;
    // Runs in a row that failed or left work behind.
    uint32_t attempts = 0;

    bool operator==(const Pause&) const = default;
  };
  struct Report {
    Task task = Task::kInspect;
    TimestampTz time = 0;  // 0 if there is none
    SharedMessage message;

    bool operator==(const Report&) const = default;
  };

  // About how much has been written for group commit since the last one began.
  uint64_t backlog_bytes = 0;
  // Since when an old snapshot has kept space from being freed, or 0.
  TimestampTz reclaim_held_since = 0;
  ByTask<Pause> pauses;
  Report failure;
  // Why a task waits.
  Report obstacle;

  // The task has succeeded or is no longer needed.
  void Settle(Task task);
  // Pauses the task, for twice as long as the last time, up to `most_naps`.
  void BackOff(Task task, int most_naps);

  bool operator==(const RelationState&) const = default;
};

Size RelationStatesBytes();
void AttachRelationStates();

// For a relation of this database.
RelationState StateOf(Oid relation);
// Returns the state as changed, which is not kept if there is no room.
RelationState ChangeState(Oid relation, const std::function<void(RelationState&)>& change);

void ForgetStatesWhere(const std::function<bool(Oid database, Oid relation)>& is_gone);

}  // namespace columnar
