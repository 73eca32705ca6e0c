// The part of a query that a view might answer: grouping and aggregating one table.
#pragma once

#include "functions/bucket.h"
#include "pg/postgres.h"

namespace columnar::rewrite {

struct QueryAggregate {
  Aggref* original;  // as the planner's upper nodes know it
  Aggref* call;      // a copy that is comparable with a view's
  List* parts;       // SplitAggregate of the call
};

// Its expressions are as the planner has simplified them: ordinary views and simple subqueries are
// flattened, constants are folded, and values from outer queries are parameters.
struct GroupedQuery {
  PlannerInfo* root;
  RelOptInfo* table;
  RangeTblEntry* entry;
  bool has_children;  // partitions or inheritors, whether or not the query includes them
  PathTarget* target;
  List* having;
  List* original_groups;  // as the planner's upper nodes know them
  List* restrictions;     // the table's RestrictInfos, in the order that a scan tests them
  List* filters;          // an expression for each
  List* groups;           // expressions
  List* group_clauses;    // a SortGroupClause for each
  bool is_ordered;        // ORDER BY is the first of these
  List* aggregates;       // QueryAggregate
  Bitmapset* columns;     // that the groups and aggregates use, as pull_varattnos gives them
  List* buckets;          // Bucket: each different one in the filters, groups and aggregates
};

// Describes a GROUP BY or DISTINCT step. Returns why no view can answer it, or nullptr.
const char* DescribeGroupedQuery(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* table,
                                 PathTarget* target, GroupedQuery* query);

// The OIDs of the table and of those of its partitions that a scan would read.
List* TablesOf(const GroupedQuery& query);

}  // namespace columnar::rewrite
