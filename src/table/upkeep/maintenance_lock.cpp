#include "pg/guard.h"
#include "table/maintenance.h"

namespace columnar {
namespace {

// No column has this number.
constexpr uint16_t kMaintenanceSubobject = 0x7C01;

LOCKTAG MaintenanceTagOf(Relation table) {
  LOCKTAG tag;
  SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, RelationGetRelid(table),
                     kMaintenanceSubobject);
  return tag;
}

}  // namespace

bool LockForMaintenance(Relation table, bool wait) {
  const LOCKTAG tag = MaintenanceTagOf(table);
  return pg::Call([&] {
    if (LockAcquire(&tag, ExclusiveLock, false, !wait) == LOCKACQUIRE_NOT_AVAIL) return false;
    // The last holder may have cut the file.
    AcceptInvalidationMessages();
    return true;
  });
}

bool MaintenanceHasWaiters(Relation table) {
  const LOCKTAG tag = MaintenanceTagOf(table);
  return pg::Call([&] {
    return LockHasWaiters(&tag, ExclusiveLock, false) ||
           LockHasWaitersRelation(table, RowExclusiveLock);
  });
}

}  // namespace columnar
