#pragma once

// Like PostgreSQL's planner, this folder holds only plain data and raises PostgreSQL errors.

#include "pg/postgres.h"
#include "table/table_reader.h"

namespace columnar {

// A columnar table in a query.
struct ScannedTable {
  PlannerInfo* root;
  RelOptInfo* rel;
  Oid id;
  TableEstimate size;
  AttrNumber time_column;
  AttrNumber leading_column;  // the first of order_by
  Bitmapset* bloom_columns;
  List* settled_quals;   // the RestrictInfos that an inverted index answers alone
  List* narrowed_quals;  // those that it narrows down
  bool quals_run_on_batches;
  bool has_tid_index;

  // Whether the planner can count on skipping blocks by a test of this column.
  bool SkipsBy(AttrNumber column) const {
    return column > 0 && (column == time_column || column == leading_column ||
                          bms_is_member(column, bloom_columns));
  }
};

// Null unless a columnar scan can produce the rel, and is worth its start.
ScannedTable* DescribeTable(PlannerInfo* root, RelOptInfo* rel);

// The tables that make up a rel, through partitions, inheritance and UNION ALL. NIL unless a
// columnar scan can produce each.
List* DescribeLeaves(PlannerInfo* root, RelOptInfo* rel);

// Restates expressions over `ancestor`, or the topmost one if that is null, for the table.
List* TranslateForTable(const ScannedTable& table, List* expressions,
                        const RelOptInfo* ancestor = nullptr);

// The column of the table that the expression is, if it is one.
AttrNumber ColumnOfTable(const ScannedTable& table, Expr* expression);

}  // namespace columnar
