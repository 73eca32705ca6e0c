#pragma once

// How often each policy has acted since the server started. The counts are in shared memory,
// because a cancelled transaction cannot write, and neither can a standby.

#include <cstdint>

#include "pg/postgres.h"

namespace columnar::workload {

Size FireCountMemorySize();
void InitFireCountMemory(LWLock* lock);

// `policy_table` tells this installation of the extension from an earlier one. Never fails.
void CountFiring(Oid policy_table, int64_t policy_id);

}  // namespace columnar::workload
