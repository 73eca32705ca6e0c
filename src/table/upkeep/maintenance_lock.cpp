#include <array>

#include "pg/guard.h"
#include "table/maintenance.h"

namespace columnar {
namespace {

// No column has this number, or the next few.
constexpr uint16_t kFirstMaintenanceSubobject = 0x7C01;

std::array<int, 4> maintenance_locks_in_scope;

}  // namespace

MaintenanceLock::MaintenanceLock(Relation table, Kind kind, bool wait) : kind_(kind) {
  SET_LOCKTAG_OBJECT(tag_, MyDatabaseId, RelationRelationId, RelationGetRelid(table),
                     kFirstMaintenanceSubobject + static_cast<uint16_t>(kind));
  is_held_ = pg::Call([&] {
    if (LockAcquire(&tag_, ExclusiveLock, false, !wait) == LOCKACQUIRE_NOT_AVAIL) return false;
    // The last holder may have cut the file.
    AcceptInvalidationMessages();
    return true;
  });
  if (is_held_) ++maintenance_locks_in_scope[static_cast<size_t>(kind)];
}

MaintenanceLock::~MaintenanceLock() {
  if (!is_held_) return;
  --maintenance_locks_in_scope[static_cast<size_t>(kind_)];
  if (!is_kept_ && !pg::IsUnwinding()) LockRelease(&tag_, ExclusiveLock, false);
}

bool MaintenanceLock::IsInScope(Kind kind) {
  return maintenance_locks_in_scope[static_cast<size_t>(kind)] > 0;
}

}  // namespace columnar
