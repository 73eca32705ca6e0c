#include "pg/init.h"

#include "base/cancel.h"
#include "pg/fault_point.h"
#include "pg/guard.h"

namespace columnar {

void InitBridge() {
  if (!process_shared_preload_libraries_in_progress) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("columnar must be loaded through shared_preload_libraries"),
            errhint("Add \"columnar\" to shared_preload_libraries and restart the server."));
  }
  cancel_check = pg::CheckForInterrupts;
  pg::DefineFaultPointSetting();
}

}  // namespace columnar
