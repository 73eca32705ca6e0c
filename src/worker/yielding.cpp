#include "worker/yielding.h"

#include <csignal>

#include "pg/hooks.h"
#include "pg/memory.h"
#include "worker/worker_slots.h"

namespace columnar {
namespace {

const WorkerSlot* SlotOfProcess(int pid) {
  for (const WorkerSlot& slot : *worker_slots) {
    if (slot.pid == pid) return &slot;
  }
  return nullptr;
}

void AddWorkersBlocking(int pid, LOCKMODE wanted, std::set<int>& workers) {
  ArrayType* blockers = pg::Call([&] {
    return DatumGetArrayTypeP(DirectFunctionCall1(pg_blocking_pids, Int32GetDatum(pid)));
  });
  const int count = ARR_NDIM(blockers) == 0 ? 0 : ARR_DIMS(blockers)[0];
  for (int i = 0; i < count; ++i) {
    const int blocker = reinterpret_cast<const int32*>(ARR_DATA_PTR(blockers))[i];
    // A prepared transaction has the pid 0, as an idle slot does.
    const WorkerSlot* slot = blocker != 0 ? SlotOfProcess(blocker) : nullptr;
    if (slot != nullptr && !(slot->may_block_readers && wanted == AccessShareLock)) {
      workers.insert(blocker);
    }
  }
}

void StopWorkersIn(Oid database) {
  constexpr int kMostWaitsOf10Ms = 500;
  for (const WorkerSlot& slot : *worker_slots) {
    const int pid = slot.pid;
    if (pid == 0 || slot.database != database) continue;
    kill(pid, SIGTERM);
    for (int i = 0; i < kMostWaitsOf10Ms && BackendPidGetProc(pid) != nullptr; ++i) {
      CHECK_FOR_INTERRUPTS();
      pg_usleep(10'000);
    }
  }
}

// PostgreSQL calls this once it has locked the database and checked the user's rights.
[[gnu::hot]] void NoticeDroppedDatabase(ObjectAccessType access, Oid catalog, Oid object,
                                        int /*column*/, void* /*details*/) {
  if (access == OAT_DROP && catalog == DatabaseRelationId) StopWorkersIn(object);
}

}  // namespace

std::set<int> WorkersBlockingUsers() {
  const pg::ScratchContext scratch;
  std::set<int> workers;
  for (uint32 i = 0; i < ProcGlobal->allProcCount; ++i) {
    // Read without a lock, only to spare most processes the costly question.
    const volatile PGPROC& process = ProcGlobal->allProcs[i];
    const int pid = process.pid;
    if (process.waitLock == nullptr || pid == 0) continue;
    // Writers and workers take turns at that lock, a page or an extent at a time.
    if (process.wait_event_info == (PG_WAIT_LOCK | LOCKTAG_RELATION_EXTEND)) continue;
    // Autovacuum can wait. Otherwise it would come back to cancel every long merge.
    if ((process.statusFlags & PROC_IS_AUTOVACUUM) != 0 || SlotOfProcess(pid) != nullptr) continue;
    AddWorkersBlocking(pid, process.waitLockMode, workers);
  }
  return workers;
}

bool IsDatabaseClaimed(Oid database) {
  return pg::Call([&] {
    // The lock that a new connection takes.
    LOCKTAG tag;
    SET_LOCKTAG_OBJECT(tag, InvalidOid, DatabaseRelationId, database, 0);
    if (LockAcquire(&tag, RowExclusiveLock, true, true) == LOCKACQUIRE_NOT_AVAIL) return true;
    LockRelease(&tag, RowExclusiveLock, true);
    return false;
  });
}

void MakeWayForDropDatabase() { pg::OnObjectAccess(pg::Phase::kUpkeep, NoticeDroppedDatabase); }

}  // namespace columnar
