#pragma once

// A plain read is a SELECT without subqueries, grouping or locks, of heap tables alone, that calls
// nothing but PostgreSQL's own functions that change nothing. Most of an application's statements
// are such, and only workload policies have any business with them.

#include "pg/postgres.h"

namespace columnar::pg {

// Of a query that is about to be planned. Jumps.
bool IsPlainRead(const Query* query);

// A plan may be cached, and has no field for extensions. JIT ignores the flags that it does not
// know.
inline constexpr int kPlainReadFlag = 1 << 30;

inline void MarkAsPlainRead(PlannedStmt* plan) { plan->jitFlags |= kPlainReadFlag; }
inline bool IsPlainRead(const PlannedStmt* plan) { return (plan->jitFlags & kPlainReadFlag) != 0; }

}  // namespace columnar::pg
