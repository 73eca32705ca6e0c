#pragma once

namespace columnar::pg {

// Marks a place between two steps of a write where tests can interrupt. The superuser's setting
// columnar.fault_point = 'NAME:ACTION[:N]' acts from the Nth time that NAME is reached (by default
// the first). ACTION is `error`, `memory` (a failed allocation), `kill` (SIGKILL, after flushing
// WAL) or `wait` (for advisory lock 0, which the test holds). Call it with no page locked.
void FaultPoint(const char* name);

void DefineFaultPointSetting();

}  // namespace columnar::pg
