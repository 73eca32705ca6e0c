#include "workload/watchdog.h"

namespace columnar::workload {
namespace {

WatchdogTick watchdog_tick = nullptr;
TimeoutId watchdog_timeout = MAX_TIMEOUTS;

void RunWatchdogTick() {
  if (proc_exit_inprogress) return;
  enable_timeout_at(watchdog_timeout, watchdog_tick(GetCurrentTimestamp()));
}

}  // namespace

void SetWatchdog(WatchdogTick tick, TimestampTz when) {
  if (watchdog_tick == nullptr) watchdog_timeout = RegisterTimeout(USER_TIMEOUT, RunWatchdogTick);
  watchdog_tick = tick;
  enable_timeout_at(watchdog_timeout, when);
}

void StopWatchdog() {
  if (watchdog_tick != nullptr) disable_timeout(watchdog_timeout, false);
}

bool WatchdogIsRunning() {
  return watchdog_tick != nullptr && get_timeout_active(watchdog_timeout);
}

}  // namespace columnar::workload
