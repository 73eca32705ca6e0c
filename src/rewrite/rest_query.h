// The query that computes, from the table, the states that a view cannot give.
//
// It is planned only when it is needed. Many executions have no gaps, and for the others the
// planner then knows the gaps, so it need not guess at their size or look at other partitions.
#pragma once

#include <span>

#include "rewrite/grouped_query.h"
#include "rewrite/time_range.h"

namespace columnar::rewrite {

// Groups the query's rows into `columns`, which are keys and aggregates. The result stands alone:
// `parameters` receives the expressions whose values are its $1, $2 and so on.
Query* MakeRestQuery(const GroupedQuery& query, const List* columns, List** parameters);

// Such a query for only the rows whose `time` is in a gap. It shares nodes with `rest`.
Query* RestrictToGaps(const Query* rest, const Expr* time, std::span<const TimeRange> gaps);

// Likewise for only the rows that are stored in one of `tables`, a list of OIDs.
Query* RestrictToTables(const Query* rest, const List* tables);

}  // namespace columnar::rewrite
