#pragma once

// The timer behind limits on time.
//
// No hook marks the arrival of a statement, and it can wait for a table's lock before the first
// one. So the timer keeps running between statements, with the shortest limit as its period: a
// statement that arrives after one tick cannot be due before the next. That also leaves nothing
// to do for each statement.

#include "pg/postgres.h"

namespace columnar::workload {

// Runs in a signal handler. Returns when to run again.
using WatchdogTick = TimestampTz (*)(TimestampTz now);

// Makes the next tick come at `when`.
void SetWatchdog(WatchdogTick tick, TimestampTz when);
void StopWatchdog();

// PostgreSQL stops all timers after an error.
bool WatchdogIsRunning();

}  // namespace columnar::workload
