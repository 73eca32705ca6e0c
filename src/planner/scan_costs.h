#pragma once

#include "executor/scan/scan_plan.h"
#include "planner/scanned_table.h"

namespace columnar {

// Sets the path's rows and costs, from its parameters, target and number of workers.
void CostScan(const ScannedTable& table, const ScanPlan& plan, Path* path);

// How many processes' worth of work a path's workers and their leader do.
double ProcessesOf(const Path* path);

}  // namespace columnar
