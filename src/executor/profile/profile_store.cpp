#include "executor/profile/profile_store.h"

#include <algorithm>

#include "pg/guard.h"
#include "pg/hooks.h"

namespace columnar {
namespace {

constexpr char kProfilesName[] = "columnar profiles";
constexpr int64_t kKeptProfiles = 256;

struct ProfileRing {
  LWLock* lock;
  int64_t last_id;
  QueryProfile profiles[kKeptProfiles];  // by id modulo their number
};

ProfileRing* profile_ring = nullptr;
int64_t last_own_profile = 0;

void AttachProfileRing(LWLockPadded* locks) {
  bool exists = false;
  profile_ring =
      static_cast<ProfileRing*>(ShmemInitStruct(kProfilesName, sizeof(ProfileRing), &exists));
  if (!exists) {
    profile_ring->lock = &locks->lock;
    profile_ring->last_id = 0;
  }
}

// As in pg_stat_activity. Other databases' text may be in another encoding.
bool MaySeeProfile(const QueryProfile& profile) {
  return profile.database == MyDatabaseId &&
         (has_privs_of_role(GetUserId(), profile.user) ||
          has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS));
}

void ReturnProfile(const QueryProfile& profile, ReturnSetInfo* result) {
  std::array<Datum, ScanCounters::kCounters + 7> values{};
  std::array<bool, values.size()> nulls{};
  Datum* value = values.data();
  *value++ = Int64GetDatum(profile.id);
  *value++ = ObjectIdGetDatum(profile.user);
  *value++ = TimestampTzGetDatum(profile.started_at);
  *value++ = Float8GetDatum(profile.duration_ms);
  *value++ = CStringGetTextDatum(profile.query);
  *value++ = UInt64GetDatum(profile.rows_returned);
  for (const uint64_t counter : profile.counters) *value++ = UInt64GetDatum(counter);
  *value = CStringGetTextDatum(profile.plan);
  tuplestore_putvalues(result->setResult, result->setDesc, values.data(), nulls.data());
}

}  // namespace

void InitProfileStore() {
  pg::ReserveSharedMemory(
      {kProfilesName, 1, [] { return sizeof(ProfileRing); }, AttachProfileRing});
}

void StoreProfile(QueryProfile& profile) {
  LWLockAcquire(profile_ring->lock, LW_EXCLUSIVE);
  last_own_profile = profile.id = ++profile_ring->last_id;
  profile_ring->profiles[profile.id % kKeptProfiles] = profile;
  LWLockRelease(profile_ring->lock);
}

COLUMNAR_SQL_FUNCTION(columnar_last_query_id) {
  if (last_own_profile == 0) PG_RETURN_NULL();
  PG_RETURN_INT64(last_own_profile);
}

COLUMNAR_SQL_FUNCTION(columnar_query_profiles) {
  InitMaterializedSRF(fcinfo, 0);
  auto* copies = static_cast<QueryProfile*>(palloc(sizeof(ProfileRing::profiles)));
  LWLockAcquire(profile_ring->lock, LW_SHARED);
  const int64_t count = std::min(profile_ring->last_id, kKeptProfiles);
  for (int64_t i = 0; i < count; ++i) {
    copies[i] = profile_ring->profiles[(profile_ring->last_id - count + 1 + i) % kKeptProfiles];
  }
  LWLockRelease(profile_ring->lock);
  for (int64_t i = 0; i < count; ++i) {
    if (MaySeeProfile(copies[i])) {
      ReturnProfile(copies[i], reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo));
    }
  }
  return 0;
}

}  // namespace columnar
