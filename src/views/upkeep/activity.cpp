#include "views/upkeep/activity.h"

#include "pg/hooks.h"
#include "pg/nodes.h"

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
// In TopTransactionContext.
List* uncommitted_writes = NIL;
List* taken_backlogs = NIL;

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

void RecordDuration(Activity& activity) {
  if (activity.last_job != 0)
    activity.last_job_duration = GetCurrentTimestamp() - activity.last_job;
}

[[gnu::hot]] void PublishWrites(XactEvent event) {
  if (!pg::EndsTransaction(event)) return;
  const bool is_abort = event == XACT_EVENT_ABORT;
  for (auto* writes : Each<UncommittedWrites*>(is_abort ? taken_backlogs : uncommitted_writes)) {
    ChangeActivity(writes->relation, [&](Activity& activity) {
      activity.backlog.Add(writes->backlog);
      activity.was_written = true;
      if (is_abort) RecordDuration(activity);
    });
  }
  uncommitted_writes = NIL;
  taken_backlogs = NIL;
}

void AddUntilTransactionEnd(List** list, Oid relation, const Backlog& backlog) {
  for (auto* writes : Each<UncommittedWrites*>(*list)) {
    if (writes->relation == relation) return writes->backlog.Add(backlog);
  }
  MemoryContext outer = MemoryContextSwitchTo(TopTransactionContext);
  auto* writes = Allocate<UncommittedWrites>();
  *writes = {relation, backlog};
  *list = lappend(*list, writes);
  MemoryContextSwitchTo(outer);
}

Size ActivityBytes() { return hash_estimate_size(kMostTrackedViews, sizeof(ActivityEntry)); }

void AttachActivityMemory(LWLockPadded* locks) {
  HASHCTL settings = {};
  settings.keysize = sizeof(ActivityKey);
  settings.entrysize = sizeof(ActivityEntry);
  activity_table = ShmemInitHash(kActivityName, kMostTrackedViews, kMostTrackedViews, &settings,
                                 HASH_ELEM | HASH_BLOBS | HASH_FIXED_SIZE);
  activity_lock = &locks->lock;
}

}  // namespace

Activity ActivityOf(Oid relation) {
  Activity copy;
  ChangeActivity(relation, [&](const Activity& activity) { copy = activity; });
  return copy;
}

void NoteWrites(Oid relation, const Backlog& backlog) {
  AddUntilTransactionEnd(&uncommitted_writes, relation, backlog);
}

Backlog NoteJobStart(Oid relation, bool is_full) {
  const TimestampTz now = GetCurrentTimestamp();
  Backlog taken;
  ChangeActivity(relation, [&](Activity& activity) {
    taken = activity.backlog;
    activity.backlog = {};
    activity.garbage += taken.rows;
    activity.last_job = now;
    if (is_full) {
      activity.last_full_job = now;
      activity.was_written = false;
    }
  });
  AddUntilTransactionEnd(&taken_backlogs, relation, {1, is_full ? TimeSpan::All() : taken.span});
  return taken;
}

void NoteJobEnd(Oid relation) { ChangeActivity(relation, RecordDuration); }

void NoteRepacked(Oid relation, int64_t states) {
  // A view that is being written soon takes some of the space again, so shrinks become rarer.
  constexpr int kMostDoublings = 10;
  const TimestampTz now = GetCurrentTimestamp();
  ChangeActivity(relation, [&](Activity& activity) {
    activity.garbage += states;
    activity.was_written = true;
    const int64_t pause = 5 * USECS_PER_SEC << std::min(activity.shrinks, kMostDoublings);
    if (activity.next_shrink == 0)
      activity.next_shrink = std::max(now, activity.last_shrink + pause);
  });
}

void NoteShrinkTried(Oid relation, bool has_shrunk) {
  const TimestampTz now = GetCurrentTimestamp();
  ChangeActivity(relation, [&](Activity& activity) {
    activity.next_shrink = has_shrunk ? 0 : now + USECS_PER_MINUTE;
    if (!has_shrunk) return;
    activity.last_shrink = now;
    ++activity.shrinks;
  });
}

void NoteVacuum(Oid relation) {
  ChangeActivity(relation, [](Activity& activity) { activity.garbage = 0; });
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
  pg::ReserveSharedMemory({kActivityName, 1, ActivityBytes, AttachActivityMemory});
  pg::OnTransaction(pg::Phase::kViews, PublishWrites);
}

}  // namespace columnar::views
