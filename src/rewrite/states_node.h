// The node that feeds a rewritten query's aggregation: first the view's states for the buckets that
// they cover, then states computed from the table for the gaps.
//
// Whatever a cached plan cannot know is decided here, at each execution: the values of the bounds,
// the session's time zone, and whether the view is ready for the snapshot.
#pragma once

#include "pg/postgres.h"
#include "rewrite/view_shape.h"

namespace columnar::rewrite {

struct StatesSpec {
  List* columns;  // expressions; the query's buckets and then its cuts come last
  int bucket_count;
  List* cuts;  // TimeBound
  Oid state_table;
  const ViewShape* shape;
  pg_tz* view_zone;
  bool needs_zone;  // in any other, everything comes from the table
  Expr* axis;       // the view's bucket expression, or null
  bool axis_is_time_key;
  List* gates;      // conditions that are tested once, before anything else
  List* bounds;     // TimeBound
  bool is_bounded;  // NULL times are not wanted
  // OIDs, if there can be gaps in a partitioned table. ATTACH PARTITION does not wait for readers,
  // and its rows must not count in the gaps unless they do in the states.
  List* partitions;

  // From PlanLiveStates. It gives the columns before the buckets, and then the axis.
  Plan* states;
  // From MakeRestQuery. It gives all the columns.
  Query* rest;
  List* rest_parameters;
};

Plan* MakeStatesNode(const StatesSpec& spec);

// These run the node, for one that reads its outer plan in batches (states_source.h).

// Of the node's columns, how many come from the states as they are.
int StoredColumnCount(PlanState* scan);
// Whether it is the outer plan's turn.
bool IsReadingStates(PlanState* scan);
// Call it after each read of the outer plan. Returns whether what was read is to be used.
bool NoteStatesRead(PlanState* scan, bool has_states);
// The scan slot, with the buckets and cuts of states that have this axis. Null if those are left
// to the table.
TupleTableSlot* TestBucket(PlanState* scan, NullableDatum axis);
TupleTableSlot* NextStateOrRest(CustomScanState* scan);

void RegisterStatesNode();

}  // namespace columnar::rewrite
