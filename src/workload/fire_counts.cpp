#include "workload/fire_counts.h"

#include <algorithm>
#include <span>

#include "pg/guard.h"

namespace columnar::workload {
namespace {

// Of all databases together. Beyond it, the policy that fired longest ago is forgotten, which is
// also how those of dropped policies and databases go.
constexpr int kCountedPolicies = 4096;

struct FireCount {
  Oid database;
  Oid policy_table;
  int64_t policy_id;
  int64_t times;
  TimestampTz last;
};

struct FireCounts {
  int used;
  FireCount entries[kCountedPolicies];
};

FireCounts* fire_counts = nullptr;
LWLock* fire_count_lock = nullptr;

FireCount* FindFireCount(Oid policy_table, int64_t policy_id) {
  for (FireCount& entry : std::span(fire_counts->entries, fire_counts->used)) {
    if (entry.policy_id == policy_id && entry.policy_table == policy_table &&
        entry.database == MyDatabaseId) {
      return &entry;
    }
  }
  return nullptr;
}

}  // namespace

Size FireCountMemorySize() { return sizeof(FireCounts); }

void InitFireCountMemory(LWLock* lock) {
  bool found = false;
  fire_counts = static_cast<FireCounts*>(
      ShmemInitStruct("columnar workload fire counts", sizeof(FireCounts), &found));
  if (!found) fire_counts->used = 0;
  fire_count_lock = lock;
}

void CountFiring(Oid policy_table, int64_t policy_id) {
  const TimestampTz now = GetCurrentTimestamp();
  LWLockAcquire(fire_count_lock, LW_EXCLUSIVE);
  FireCount* entry = FindFireCount(policy_table, policy_id);
  if (entry == nullptr) {
    entry = fire_counts->used < kCountedPolicies
                ? &fire_counts->entries[fire_counts->used++]
                : std::ranges::min_element(fire_counts->entries, {}, &FireCount::last);
    *entry = {MyDatabaseId, policy_table, policy_id, 0, now};
  }
  ++entry->times;
  entry->last = now;
  LWLockRelease(fire_count_lock);
}

COLUMNAR_SQL_FUNCTION(columnar_workload_times_fired) {
  LWLockAcquire(fire_count_lock, LW_SHARED);
  const FireCount* entry = FindFireCount(PG_GETARG_OID(0), PG_GETARG_INT64(1));
  const int64_t times = entry != nullptr ? entry->times : 0;
  LWLockRelease(fire_count_lock);
  PG_RETURN_INT64(times);
}

}  // namespace columnar::workload
