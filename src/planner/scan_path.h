#pragma once

#include "executor/scan/scan_plan.h"
#include "planner/scanned_table.h"

namespace columnar {

struct ScanRequest {
  ScanPlan plan;                // without its quals
  Relids outer_rels = nullptr;  // that supply parameters
  List* pathkeys = NIL;
  int workers = 0;  // above 0 for a partial path
};

// Counts the scan nodes that this process has made, which tells cheaply whether a plan has one.
inline uint64_t scans_planned = 0;

Path* MakeScanPath(const ScannedTable& table, const ScanRequest& request);

// How many workers a parallel scan of the table should have; 0 if it cannot be parallel.
int WorkersFor(const ScannedTable& table);

}  // namespace columnar
