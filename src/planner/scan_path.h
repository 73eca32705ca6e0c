#pragma once

#include "executor/scan_plan.h"
#include "planner/scanned_table.h"

namespace columnar {

struct ScanRequest {
  ScanPlan plan;                 // without its quals
  PathTarget* target = nullptr;  // null for the rel's own
  Relids outer_rels = nullptr;   // that supply parameters
  List* pathkeys = NIL;
  int workers = 0;  // above 0 for a partial path
};

Path* MakeScanPath(const ScannedTable& table, const ScanRequest& request);

// How many workers a parallel scan of the table should have; 0 if it cannot be parallel.
int WorkersFor(const ScannedTable& table);

}  // namespace columnar
