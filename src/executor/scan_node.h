#pragma once

#include "pg/postgres.h"

namespace columnar {

class ScanExecution;

extern const CustomScanMethods kScanMethods;

// Null unless the node is a columnar scan.
const ScanExecution* ExecutionOf(PlanState* node);

}  // namespace columnar
