#pragma once

// A view answers only the grouping of one table. So a query that groups a join, as with a table of
// names, is also planned with that table grouped first:
//
//   SELECT team, count(*) FROM requests JOIN services USING (service) GROUP BY team
//   SELECT team, sum(n) FROM (SELECT service, count(*) AS n FROM requests GROUP BY service) JOIN
//   ...
//
// That plan is kept if a view does answer the subquery.

namespace columnar::rewrite {

void InitJoinSplit();

}  // namespace columnar::rewrite
