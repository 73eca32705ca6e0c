#pragma once

// The slots of the groups that limit concurrency, and the queues for them.

#include "workload/catalog.h"

namespace columnar::workload {

Size QueueMemorySize();
void InitQueueMemory(LWLock* lock);

// Returns once this session has one of the group's slots, at once if it has one already. Raises
// PostgreSQL's errors.
void TakeSlot(const GroupRow& group);

// Leaves the slot or the queue, if in either. Never fails.
void GiveBackSlot();

}  // namespace columnar::workload
