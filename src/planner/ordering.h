#pragma once

// What the query's ORDER BY, LIMIT, DISTINCT ON and aggregates let a scan leave out.

#include <optional>

#include "planner/scan_path.h"

namespace columnar {

// How many rows the query will probably take from a scan in storage order; 0 for all.
int ExpectedRows(const PlannerInfo* root);

// For ORDER BY with LIMIT.
std::optional<ScanRequest> RequestOrderedScan(const ScannedTable& table);

// For a query that needs only each group's first row in some order: DISTINCT ON, first and last.
std::optional<ScanRequest> RequestLatestScan(const ScannedTable& table);

}  // namespace columnar
