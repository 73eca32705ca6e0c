#include "views/activity.h"

#include "views/nodes.h"

namespace columnar::views {
namespace {

// In all databases. Further views are maintained as if nothing were known of them.
constexpr int kMostTrackedViews = 8192;
constexpr const char* kActivityName = "columnar views";

struct ActivityKey {
  Oid database;
  Oid relation;
};

struct ActivityEntry {
  ActivityKey key;
  Activity activity;
};

struct UncommittedWrites {
  Oid relation;
  Backlog backlog;
};

HTAB* activity_table = nullptr;
LWLock* activity_lock = nullptr;
shmem_request_hook_type shmem_request_before_views = nullptr;
shmem_startup_hook_type shmem_startup_before_views = nullptr;
// In TopTransactionContext.
List* uncommitted_writes = NIL;

// Never fails, so it can run after a commit.
template <typename Change>
void ChangeActivity(Oid relation, Change change) {
  const ActivityKey key = {MyDatabaseId, relation};
  LWLockAcquire(activity_lock, LW_EXCLUSIVE);
  bool found = false;
  auto* entry =
      static_cast<ActivityEntry*>(hash_search(activity_table, &key, HASH_ENTER_NULL, &found));
  if (entry != nullptr) {
    if (!found) entry->activity = {};
    change(entry->activity);
  }
  LWLockRelease(activity_lock);
}

void PublishWrites(XactEvent event, void* /*argument*/) {
  if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_PREPARE) {
    for (auto* writes : Each<UncommittedWrites*>(uncommitted_writes)) {
      ChangeActivity(writes->relation, [&](Activity& activity) {
        activity.backlog.Add(writes->backlog);
        activity.was_written = true;
      });
    }
  } else if (event != XACT_EVENT_ABORT) {
    return;
  }
  uncommitted_writes = NIL;
}

void RequestActivityMemory() {
  if (shmem_request_before_views != nullptr) shmem_request_before_views();
  RequestAddinShmemSpace(hash_estimate_size(kMostTrackedViews, sizeof(ActivityEntry)));
  RequestNamedLWLockTranche(kActivityName, 1);
}

void AttachActivityMemory() {
  if (shmem_startup_before_views != nullptr) shmem_startup_before_views();
  HASHCTL settings = {};
  settings.keysize = sizeof(ActivityKey);
  settings.entrysize = sizeof(ActivityEntry);
  LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
  activity_table = ShmemInitHash(kActivityName, kMostTrackedViews, kMostTrackedViews, &settings,
                                 HASH_ELEM | HASH_BLOBS | HASH_FIXED_SIZE);
  activity_lock = &GetNamedLWLockTranche(kActivityName)->lock;
  LWLockRelease(AddinShmemInitLock);
}

}  // namespace

Activity ActivityOf(Oid relation) {
  Activity copy;
  ChangeActivity(relation, [&](const Activity& activity) { copy = activity; });
  return copy;
}

void NoteWrites(Oid relation, const Backlog& backlog) {
  for (auto* writes : Each<UncommittedWrites*>(uncommitted_writes)) {
    if (writes->relation == relation) return writes->backlog.Add(backlog);
  }
  MemoryContext outer = MemoryContextSwitchTo(TopTransactionContext);
  auto* writes = Allocate<UncommittedWrites>();
  *writes = {relation, backlog};
  uncommitted_writes = lappend(uncommitted_writes, writes);
  MemoryContextSwitchTo(outer);
}

Backlog NoteJobStart(Oid relation, bool is_full) {
  const TimestampTz now = GetCurrentTimestamp();
  Backlog taken;
  ChangeActivity(relation, [&](Activity& activity) {
    taken = activity.backlog;
    activity.backlog = {};
    activity.last_job = now;
    if (is_full) {
      activity.last_full_job = now;
      activity.was_written = false;
    }
  });
  return taken;
}

void NoteJobEnd(Oid relation) {
  const TimestampTz now = GetCurrentTimestamp();
  ChangeActivity(relation, [&](Activity& activity) {
    if (activity.last_job != 0) activity.last_job_duration = now - activity.last_job;
  });
}

void NoteChosen(Oid relation) {
  ChangeActivity(relation, [](Activity& activity) { ++activity.times_chosen; });
}

void ForgetActivity(Oid database, const List* kept) {
  LWLockAcquire(activity_lock, LW_EXCLUSIVE);
  HASH_SEQ_STATUS scan;
  hash_seq_init(&scan, activity_table);
  while (auto* entry = static_cast<ActivityEntry*>(hash_seq_search(&scan))) {
    if (entry->key.database == database && !list_member_oid(kept, entry->key.relation)) {
      hash_search(activity_table, &entry->key, HASH_REMOVE, nullptr);
    }
  }
  LWLockRelease(activity_lock);
}

void InitActivity() {
  shmem_request_before_views = shmem_request_hook;
  shmem_request_hook = RequestActivityMemory;
  shmem_startup_before_views = shmem_startup_hook;
  shmem_startup_hook = AttachActivityMemory;
  RegisterXactCallback(PublishWrites, nullptr);
}

}  // namespace columnar::views
