#pragma once

#include "views/continuous_view.h"
#include "views/definition/time_axis.h"

namespace columnar {

struct SingleRowProgram;
namespace views {
struct PackLayout;
}

// What this folder derives from a view for its own use, in the view's memory context.
struct ViewProgram {
  TupleDesc row_type;     // the driver's rows as they are captured: unused columns are NULL
  TupleDesc result_type;  // the keys and then the parts
  views::TimeAxis axis;
  AttrNumber time_output;  // the view's own column that shows the time key, if any
  List* mark_keys;         // the numbers of the keys that a mark names a group by
  bool subtracts;          // a delete appends a negative state rather than a mark
  bool runs_user_code;
  List* target_columns;  // an attribute number for each key

  List* watched;     // relations whose invalidation makes this entry outdated
  bool is_outdated;  // still readable, but its plans must not be run
  SingleRowProgram* single_row;
  bool knows_packs;
  const views::PackLayout* packs;
  PlannedStmt* few_rows_plan;
  SPIPlanPtr target_plan;
  List* partition_places;  // for departures.cpp
};

namespace views {

// Fills in everything that follows from the query and the options. `view->options` must be set.
void AnalyzeView(ContinuousView* view, Query* definition, bool has_target);

// Whether writes to `source` are applied row by row. Otherwise each makes the whole view stale.
bool FollowsRowsOf(const ContinuousView& view, Oid source);

// The number that a column of the driver has in `table`, which may be a partition of it.
AttrNumber DriverColumnIn(const ContinuousView& view, Oid table, int column);

// Whether the time key of `outer` is a bucket of that of `inner`, the view that it is on.
bool IsBucketOfInnerTime(const ContinuousView& outer, const ContinuousView& inner);

// The relations that get the view's triggers, by OID. For a view, that is its state table.
List* FollowedSources(const ContinuousView& view);

}  // namespace views
}  // namespace columnar
