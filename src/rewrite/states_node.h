// The node that feeds a rewritten query's aggregation: first the view's states for the buckets that
// they cover, then states computed from the table for the gaps.
//
// Whatever a cached plan cannot know is decided here, at each execution: the values of the bounds,
// the session's time zone, and whether the view is ready for the snapshot.
#pragma once

#include "pg/postgres.h"

namespace columnar::rewrite {

struct StatesSpec {
  List* columns;  // expressions; the query's buckets and then its cuts come last
  int bucket_count;
  List* cuts;  // TimeBound
  Oid state_table;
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

void RegisterStatesNode();

}  // namespace columnar::rewrite
