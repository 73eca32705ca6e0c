#pragma once

#include "executor/scan/scan_execution.h"

namespace columnar {

// Jumps.
char* SortKeyText(const char* key, const SortGroupClause* clause);

// Throws rather than jumps.
void ExplainScan(const ScanExecution& scan, PlanState* node, List* ancestors,
                 ExplainState* explain);

}  // namespace columnar
