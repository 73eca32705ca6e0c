#include "worker/settings.h"

#include "pg/postgres.h"

namespace columnar {

void DefineCompactorSettings() {
  DefineCustomBoolVariable(
      "columnar.enable_compactor", "Runs compaction, retention and view jobs in the background.",
      nullptr, &compactor_enabled, compactor_enabled, PGC_SIGHUP, 0, nullptr, nullptr, nullptr);
  DefineCustomIntVariable("columnar.compactor_naptime",
                          "Shortest time between two rounds of background work in a database.",
                          nullptr, &compactor_naptime_ms, compactor_naptime_ms, 10,
                          SECS_PER_HOUR * 1000, PGC_SIGHUP, GUC_UNIT_MS, nullptr, nullptr, nullptr);
  DefineCustomIntVariable(
      "columnar.compactor_max_workers", "Most background workers that run at once.",
      "They count against max_worker_processes.", &compactor_max_workers, compactor_max_workers, 1,
      kMostWorkers, PGC_SIGHUP, 0, nullptr, nullptr, nullptr);
}

}  // namespace columnar
