#include "worker/shared_memory.h"

#include <cstring>

#include "pg/hooks.h"
#include "worker/job_history.h"
#include "worker/relation_state.h"
#include "worker/worker_slots.h"
#include "worker/written_databases.h"

namespace columnar {
namespace {

constexpr char kUpkeepLockName[] = "ColumnarUpkeep";

LWLock* upkeep_lock = nullptr;

Size PartsBytes() {
  return JobHistoryBytes() + RelationStatesBytes() + sizeof(WorkerSlots) + WrittenDatabasesBytes();
}

void AttachParts(LWLockPadded* locks) {
  upkeep_lock = &locks->lock;
  AttachJobHistory();
  AttachRelationStates();
  AttachWrittenDatabases();
  worker_slots = AttachShared<WorkerSlots>("columnar worker slots");
}

}  // namespace

void RequestUpkeepMemory() {
  pg::ReserveSharedMemory({kUpkeepLockName, 1, PartsBytes, AttachParts});
}

UpkeepLock::UpkeepLock(LWLockMode mode) { LWLockAcquire(upkeep_lock, mode); }

UpkeepLock::~UpkeepLock() { LWLockRelease(upkeep_lock); }

SharedMessage SharedMessage::Of(const char* message) {
  SharedMessage shared;
  const int room = static_cast<int>(shared.bytes.size()) - 1;
  const int length = pg_mbcliplen(message, static_cast<int>(strlen(message)), room);
  std::memcpy(shared.bytes.data(), message, length);
  return shared;
}

}  // namespace columnar
