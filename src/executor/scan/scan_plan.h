#pragma once

// What the planner tells the executor. Plain data; the functions may raise PostgreSQL errors.

#include <cstdint>

#include "pg/postgres.h"

namespace columnar {

enum class ScanMode : uint8_t {
  kRows,     // in storage order
  kOrdered,  // in the order of the sort keys, reading no more than is asked for
  kLatest,   // at least the rows that sort first in each group, in any order
};

struct ScanPlan {
  ScanMode mode = ScanMode::kRows;
  // Every Var in a ScanPlan has the table's attribute number.
  List* quals = NIL;
  int batch_quals = 0;  // so many leading quals run on batches, and the rest row by row
  // Row-level security or a barrier view hides some of the table's rows. Only the quals at these
  // places may be judged by statistics, answered by an index or moved ahead of others.
  bool hides_rows = false;
  List* trusted_qual_places = NIL;
  List* sort_keys = NIL;
  List* sort_clauses = NIL;  // a SortGroupClause for each sort key
  List* group_keys = NIL;    // kLatest
  int expected_rows = 0;     // how many the parent will probably fetch; 0 for all
  bool never_more = false;   // it will certainly fetch no more than that

  // The executor sets these for a cursor, between whose fetches settings can change.
  List* unjudged_qual_places = NIL;  // which statistics must not answer
  bool sorts_at_once = false;        // kOrdered: in the first fetch, as PostgreSQL's sort does
};

// Whether the first sort key is in a physical order, so that zone maps and kernels can rank rows.
bool RanksByFirstKey(const ScanPlan& plan);

// As a CustomPath's custom_private.
List* PackScanPlan(const ScanPlan& plan);
ScanPlan UnpackScanPlan(List* packed);

// Why PostgreSQL, and not the engine, does some of the work above a scan or an engine node. These
// are the last member of its custom_private.
void AddNote(CustomScan* node, const char* note);
void ExplainNotes(const CustomScan* node, ExplainState* explain);

// In a plan node, with each expression where the planner's last passes will find it.
void StoreScanPlan(ScanPlan plan, CustomScan* node);
ScanPlan LoadScanPlan(const CustomScan* node);

}  // namespace columnar
