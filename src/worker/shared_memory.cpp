#include "worker/shared_memory.h"

#include <cstring>

#include "worker/job_history.h"
#include "worker/relation_state.h"
#include "worker/worker_slots.h"
#include "worker/written_databases.h"

namespace columnar {
namespace {

constexpr char kUpkeepLockName[] = "ColumnarUpkeep";

LWLock* upkeep_lock = nullptr;
shmem_request_hook_type request_before_upkeep = nullptr;
shmem_startup_hook_type startup_before_upkeep = nullptr;

void RequestParts() {
  if (request_before_upkeep != nullptr) request_before_upkeep();
  RequestAddinShmemSpace(JobHistoryBytes() + RelationStatesBytes() + sizeof(WorkerSlots) +
                         WrittenDatabasesBytes());
  RequestNamedLWLockTranche(kUpkeepLockName, 1);
}

void AttachParts() {
  if (startup_before_upkeep != nullptr) startup_before_upkeep();
  LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
  upkeep_lock = &GetNamedLWLockTranche(kUpkeepLockName)->lock;
  AttachJobHistory();
  AttachRelationStates();
  AttachWrittenDatabases();
  worker_slots = AttachShared<WorkerSlots>("columnar worker slots");
  LWLockRelease(AddinShmemInitLock);
}

}  // namespace

void RequestUpkeepMemory() {
  request_before_upkeep = shmem_request_hook;
  shmem_request_hook = RequestParts;
  startup_before_upkeep = shmem_startup_hook;
  shmem_startup_hook = AttachParts;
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
