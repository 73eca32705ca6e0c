// What answering from a view would cost. It is estimated without planning, so that a table may have
// many views, and because the ends of a range are far smaller than the planner would guess.
#pragma once

#include "rewrite/view_match.h"

namespace columnar::rewrite {

struct ViewCost {
  Cost total;
  Cost scan;          // of the states
  double time_share;  // of the states, that are in the range of the view's time key
  double states;      // how many are merged
  double groups;
  // Whether to merge by sorting, which also gives the query's order.
  bool sorts;
};

// `table_path` is the best way to answer from the table. The state table must be locked. Returns
// why the view is of no use, or nullptr.
const char* EstimateViewCost(const ViewMatch& match, const Path& table_path, ViewCost* cost);

bool BeatsTable(const ViewMatch& match, const ViewCost& cost, const Path& table_path);

}  // namespace columnar::rewrite
