#include "worker/init.h"

#include "worker/back_pressure.h"
#include "worker/job_history.h"
#include "worker/launcher.h"
#include "worker/settings.h"
#include "worker/shared_memory.h"
#include "worker/written_databases.h"
#include "worker/yielding.h"

namespace columnar {

void InitWorker() {
  DefineCompactorSettings();
  RequestUpkeepMemory();
  WatchCommits();
  WatchJobRollbacks();
  HoldBackWriters();
  MakeWayForDropDatabase();
  RegisterLauncher();
}

}  // namespace columnar
