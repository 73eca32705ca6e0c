#pragma once

#include "executor/scan_execution.h"

namespace columnar {

// Throws rather than jumps.
void ExplainScan(const ScanExecution& scan, PlanState* node, List* ancestors,
                 ExplainState* explain);

}  // namespace columnar
