#pragma once

#include "pg/postgres.h"

namespace columnar::gapfill {

// Restates a query that groups by time_bucket_gapfill as four, each selecting from the one before:
//
//   groups    the query up to HAVING, with a plain time_bucket, so scans and views can answer it
//   buckets   each group, and the missing buckets next to it
//   values    NULL for the aggregates of those, and locf and interpolate as window functions
//   `query`   its select list, windows, DISTINCT, ORDER BY and LIMIT
//
// Jumps.
void FillGaps(Query* query, const SortGroupClause& key);

}  // namespace columnar::gapfill
