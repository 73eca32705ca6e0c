#include "pg/init.h"

#include "base/assertion.h"
#include "base/cancel.h"
#include "pg/fault_point.h"
#include "pg/guard.h"
#include "pg/hooks.h"
#include "pg/threads.h"

namespace columnar {

void InitBridge() {
  if (!process_shared_preload_libraries_in_progress) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("columnar must be loaded through shared_preload_libraries"),
            errhint("Add \"columnar\" to shared_preload_libraries and restart the server."));
  }
  cancel_check = pg::CheckForInterrupts;
  pg::InstallHooks();
  pg::InitThreads();
  pg::DefineFaultPointSetting();
  DefineCustomBoolVariable(
      "columnar.debug_assertions",
      "Checks internal preconditions, and aborts the process if one is broken.", nullptr,
      &assertions_are_on, false, PGC_POSTMASTER, GUC_NOT_IN_SAMPLE, nullptr, nullptr, nullptr);
}

}  // namespace columnar
